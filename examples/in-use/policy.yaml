# A StorageClass is not deleted while a claim uses it.
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata: {name: storage-classes-in-use}
spec:
  match: {group: storage.k8s.io, kind: StorageClass, resource: storageclasses}
  facts:
    claims: {apiVersion: v1, kind: PersistentVolumeClaim, keyedBy: spec.storageClassName, select: metadata.name}
  deleteRules:
    - rule: "!(oldObject.metadata.name in facts.claims)"
      messageExpression: '"the claim " + facts.claims[oldObject.metadata.name][0] + " still uses it"'
