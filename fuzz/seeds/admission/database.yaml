apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: databases.example.com
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Database, plural: databases}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                engine: {type: string}
                storage: {type: string}
---
# A policy for a kind of your own. Try it:
#   holdfast check --policies examples/database/policy.yaml --old examples/database/before.yaml examples/database/after.yaml
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: databases
spec:
  match: {group: example.com, kind: Database, resource: databases}
  fields:
    - path: spec.engine
      change: Never
      hint: create a new Database and migrate
    - path: spec.storage
      change: GrowOnly
---
apiVersion: example.com/v1
kind: Database
metadata:
  name: orders
  namespace: default
spec:
  engine: postgres
  storage: 20Gi
---
# Refused twice: the engine has changed, and the storage has shrunk.
apiVersion: example.com/v1
kind: Database
metadata:
  name: orders
  namespace: default
spec:
  engine: mysql
  storage: 10Gi
