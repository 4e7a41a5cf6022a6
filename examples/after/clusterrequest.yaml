# Refused: the purpose has changed.
apiVersion: clusters.openmcp.cloud/v1alpha1
kind: ClusterRequest
metadata:
  name: shop
  namespace: default
spec:
  purpose: workload
