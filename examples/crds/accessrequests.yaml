# A small stand-in for openMCP's CRD, without any rule.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: accessrequests.clusters.openmcp.cloud
spec:
  group: clusters.openmcp.cloud
  scope: Namespaced
  names: {kind: AccessRequest, plural: accessrequests}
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
                clusterRef:
                  type: object
                  properties:
                    name: {type: string}
                    namespace: {type: string}
                requestRef:
                  type: object
                  properties:
                    name: {type: string}
                    namespace: {type: string}
