# Cases for policy.yaml. One rule is left uncovered on purpose. Try it:
#   holdfast test examples/database
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata:
  name: databases
spec:
  base:
    apiVersion: example.com/v1
    kind: Database
    metadata: {name: orders}
    spec: {engine: postgres, storage: 20Gi}
  cases:
    - name: the engine is fixed
      old: {}
      new: {spec: {engine: mysql}}
      verdict: Denied
      message: engine is immutable
    - name: storage may grow
      old: {}
      new: {spec: {storage: 1Ti}}
      verdict: Allowed
