# Model-written. tests/cluster/schemas/built_in.rs replays these cases on a real API server.
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata:
  name: configmaps
spec:
  base:
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: web}
    data: {mode: fast}
  cases:
    - name: data changes as it becomes immutable
      old: {}
      new: {immutable: true, data: {mode: slow}}
      verdict: Allowed
      warnings: []
    - name: immutable data changes
      old: {immutable: true}
      new: {immutable: true, data: {mode: slow}}
      verdict: Denied
      message: field is immutable when `immutable` is set
    - name: empty binary data counts as a change
      old: {immutable: true}
      new: {immutable: true, binaryData: {}}
      verdict: Denied
      message: field is immutable when `immutable` is set
    - name: immutable is dropped
      old: {immutable: true}
      new: {}
      verdict: Denied
      message: field is immutable when `immutable` is set
---
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata:
  name: secrets
spec:
  base:
    apiVersion: v1
    kind: Secret
    metadata: {name: web}
  cases:
    - name: the type changes
      old: {}
      new: {type: example.com/a}
      verdict: Denied
      message: type is immutable
    - name: immutable text changes
      old: {immutable: true, stringData: {a: hi}}
      new: {immutable: true, stringData: {a: ho}}
      verdict: Denied
      message: field is immutable when `immutable` is set
    - name: immutable data is rewritten as text
      old: {immutable: true, data: {a: aGk=}}
      new: {immutable: true, stringData: {a: hi}}
      verdict: Allowed
      warnings: []
    - name: dropping a text leaves its data
      old: {immutable: true, stringData: {a: hi}}
      new: {immutable: true}
      verdict: Allowed
      warnings: []
    - name: empty data counts as a change
      old: {immutable: true}
      new: {immutable: true, data: {}}
      verdict: Denied
      message: field is immutable when `immutable` is set
    - name: immutable is switched off
      old: {immutable: true}
      new: {immutable: false}
      verdict: Denied
      message: field is immutable when `immutable` is set
