apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata: {name: quota}
spec:
  base:
    apiVersion: v1
    kind: ResourceQuota
    metadata: {name: compute, namespace: shop}
    spec: {hard: {cpu: "10"}}
  cases:
    - name: a developer may not raise it
      old: {}
      new: &raised {spec: {hard: {cpu: "20"}}}
      user: {username: dev}
      verdict: Denied
      message: may only be written by the group "finance"
    - {name: finance may, old: {}, new: *raised, user: {username: ann, groups: [finance]}, verdict: Allowed}
    - {name: so may billing's jobs, old: {}, new: *raised, user: {username: "system:serviceaccount:billing:sync"}, verdict: Allowed}
    - {name: anyone may label it, old: {}, new: {metadata: {labels: {team: shop}}}, user: {username: dev}, verdict: Allowed}
