# Refused twice: the profile has changed, and there is no such tenancy.
apiVersion: clusters.openmcp.cloud/v1alpha1
kind: Cluster
metadata:
  name: shop
  namespace: default
spec:
  profile: aws
  purposes: [mcp]
  tenancy: Dedicated
