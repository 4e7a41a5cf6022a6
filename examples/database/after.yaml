# Refused twice: the engine has changed, and the storage has shrunk.
apiVersion: example.com/v1
kind: Database
metadata:
  name: orders
  namespace: default
spec:
  engine: mysql
  storage: 10Gi
