# A small stand-in for openMCP's CRD, without any rule.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusters.clusters.openmcp.cloud
spec:
  group: clusters.openmcp.cloud
  scope: Namespaced
  names: {kind: Cluster, plural: clusters}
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
                profile: {type: string}
                purposes: {type: array, items: {type: string}}
                tenancy: {type: string}
                kubernetes:
                  type: object
                  properties:
                    version: {type: string}
