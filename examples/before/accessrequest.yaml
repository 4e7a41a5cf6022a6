apiVersion: clusters.openmcp.cloud/v1alpha1
kind: AccessRequest
metadata:
  name: shop
  namespace: default
spec:
  requestRef: {name: shop, namespace: default}
  clusterRef: {name: shop, namespace: default}
