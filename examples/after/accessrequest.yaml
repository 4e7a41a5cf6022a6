# Refused: clusterRef is gone, which would let the next write point it anywhere.
apiVersion: clusters.openmcp.cloud/v1alpha1
kind: AccessRequest
metadata:
  name: shop
  namespace: default
spec:
  requestRef: {name: shop, namespace: default}
