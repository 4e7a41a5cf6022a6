# No downgrade, for two kinds at once.
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata: {name: no-downgrade}
spec:
  match:
    - {group: example.com, kind: Database, resource: databases}
    - {group: example.com, kind: Replica, resource: replicas}
  fields:
    - {path: spec.version, change: GrowOnly, compare: Version, hint: restore a backup into a new one}
