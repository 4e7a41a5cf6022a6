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
