apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: kubernetes-resourceclaims
spec:
  match: {group: resource.k8s.io, kind: ResourceClaim, resource: resourceclaims}
  checkOnly: true
  fields:
    - {path: spec, change: Never, hint: "give the ResourceClaim a new name, and recreate the Pods that use it"}
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: kubernetes-resourceclaimtemplates
spec:
  match: {group: resource.k8s.io, kind: ResourceClaimTemplate, resource: resourceclaimtemplates}
  checkOnly: true
  fields:
    - {path: spec, change: Never, hint: "give the template a new name, or recreate it, which leaves its claims alone"}
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: kubernetes-resourceslices
spec:
  match: {group: resource.k8s.io, kind: ResourceSlice, resource: resourceslices}
  checkOnly: true
  fields:
    - {path: spec.driver, change: Never, hint: &hint recreate the ResourceSlice}
    - {path: spec.nodeName, change: Never, hint: *hint}
    - {path: spec.pool.name, change: Never, hint: *hint}
