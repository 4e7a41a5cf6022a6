# A volume may be added and may grow, but it stays, and so does its class.
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata: {name: keep-volumes}
spec:
  match: {group: example.com, kind: Database, resource: databases}
  fields:
    - {path: "spec.volumes[name]", change: NoRemoval}
    - {path: "spec.volumes[name].size", change: GrowOnly}
    - {path: "spec.volumes[name].class", change: Never}
    - {path: "spec.volumes[*].name", unique: true}
