# A small stand-in for openMCP's CRD, without any rule.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusterprofiles.clusters.openmcp.cloud
spec:
  group: clusters.openmcp.cloud
  scope: Cluster
  names: {kind: ClusterProfile, plural: clusterprofiles}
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
                supportedVersions:
                  type: array
                  items:
                    type: object
                    properties:
                      version: {type: string}
                      deprecated: {type: boolean}
