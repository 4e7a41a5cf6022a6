apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: kubernetes-resourceclaims
spec:
  match: {group: resource.k8s.io, kind: ResourceClaim, resource: resourceclaims}
  checkOnly: true
  fields:
    - {path: spec, change: Never}
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: kubernetes-resourceclaimtemplates
spec:
  match: {group: resource.k8s.io, kind: ResourceClaimTemplate, resource: resourceclaimtemplates}
  checkOnly: true
  fields:
    - {path: spec, change: Never}
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: kubernetes-resourceslices
spec:
  match: {group: resource.k8s.io, kind: ResourceSlice, resource: resourceslices}
  checkOnly: true
  fields:
    - {path: spec.driver, change: Never}
    - {path: spec.nodeName, change: Never}
    - {path: spec.pool.name, change: Never}
