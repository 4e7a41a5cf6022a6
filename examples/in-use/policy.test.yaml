apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata: {name: in-use}
spec:
  base:
    apiVersion: storage.k8s.io/v1
    kind: StorageClass
    metadata: {name: fast}
    provisioner: example.com/disks
  facts:
    - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: orders, namespace: shop}, spec: {storageClassName: fast}}
  cases:
    - {name: a class in use stays, old: {}, verdict: Denied, message: the claim orders still uses it}
    - {name: another may go, old: {metadata: {name: slow}}, verdict: Allowed}
