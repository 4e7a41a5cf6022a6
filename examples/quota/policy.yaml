# Only finance changes a quota. Anyone may still label it.
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata: {name: quotas}
spec:
  match: {group: "", kind: ResourceQuota, resource: resourcequotas}
  fields:
    - path: spec
      writers: {groups: [finance], users: ["system:serviceaccount:billing:*"]}
      hint: ask finance
