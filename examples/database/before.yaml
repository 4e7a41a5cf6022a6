apiVersion: example.com/v1
kind: Database
metadata:
  name: orders
  namespace: default
spec:
  engine: postgres
  storage: 20Gi
