apiVersion: clusters.openmcp.cloud/v1alpha1
kind: Cluster
metadata:
  name: shop
  namespace: default
spec:
  profile: gcp
  purposes: [mcp]
  tenancy: Exclusive
