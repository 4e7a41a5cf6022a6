apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: kubernetes-configmaps
spec:
  match: {kind: ConfigMap, resource: configmaps}
  checkOnly: true
  fields:
    - path: data
      change: Never
      when: &frozen oldObject.?immutable.orValue(false) == true
      message: &message field is immutable when `immutable` is set
      hint: &hint give the ConfigMap a new name
    - {path: binaryData, change: Never, when: *frozen, message: *message, hint: *hint}
    - {path: immutable, change: Never, when: *frozen, message: *message, hint: *hint}
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: kubernetes-secrets
spec:
  match: {kind: Secret, resource: secrets}
  checkOnly: true
  fields:
    - {path: type, change: Never, hint: "give the Secret a new name, or recreate it"}
    - path: data
      change: Never
      sensitive: true
      when: &frozen oldObject.?immutable.orValue(false) == true
      message: &message field is immutable when `immutable` is set
      hint: &hint give the Secret a new name
    - {path: immutable, change: Never, when: *frozen, message: *message, hint: *hint}
