# A small stand-in for openMCP's CRD, without any rule.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusterrequests.clusters.openmcp.cloud
spec:
  group: clusters.openmcp.cloud
  scope: Namespaced
  names: {kind: ClusterRequest, plural: clusterrequests}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                purpose: {type: string}
                waitForClusterDeletion: {type: boolean}
            status:
              type: object
              properties:
                phase: {type: string}
                cluster:
                  type: object
                  properties:
                    name: {type: string}
                    namespace: {type: string}
