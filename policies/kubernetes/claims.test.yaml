# Model-written. tests/cluster/schemas/built_in.rs replays these cases on a real API server.
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata:
  name: persistentvolumeclaims
spec:
  base:
    apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: web}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}
  cases:
    - name: the size is spelled otherwise
      old: {}
      new: {spec: {resources: {requests: {storage: 2048Mi}}}}
      verdict: Allowed
      warnings: []
    - name: the access modes change
      old: {}
      new: {spec: {accessModes: [ReadWriteMany]}}
      verdict: Denied
      message: is immutable
    - name: the mode changes
      old: {}
      new: {spec: {volumeMode: Block}}
      verdict: Denied
      message: volumeMode is immutable
    - name: a source is added
      old: {}
      new: {spec: {dataSource: {kind: PersistentVolumeClaim, name: a}}}
      verdict: Denied
      message: is immutable
    - name: a source of an unknown kind is ignored
      old: {}
      new: {spec: {dataSource: {kind: Thing, name: a}}}
      verdict: Allowed
      warnings: []
    - name: the claim shrinks
      old: {}
      new: {spec: {resources: {requests: {storage: 2G}}}}
      verdict: Denied
      message: can not be less
    - name: the claim grows
      old: {}
      new: {spec: {resources: {requests: {storage: 3Gi}}}}
      verdict: Allowed
      warnings: [only if it is bound]
    - name: a pending claim grows
      old: {status: {phase: Pending}}
      new: {spec: {resources: {requests: {storage: 3Gi}}}}
      verdict: Denied
      message: immutable until the claim is bound
    - name: a failed expansion is taken back in part
      old: {status: {phase: Bound, capacity: {storage: 1Gi}}}
      new: {spec: {resources: {requests: {storage: 1500Mi}}}}
      verdict: Allowed
      warnings: []
    - name: the class changes
      old: {spec: {storageClassName: a}}
      new: {spec: {storageClassName: b}}
      verdict: Denied
      message: storageClassName is immutable
    - name: a class is set
      old: {}
      new: {spec: {storageClassName: a}}
      verdict: Allowed
      warnings: [has not given the claim another class]
    - name: a class is set on a claim known to have none
      old: {status: {phase: Pending}}
      new: {spec: {storageClassName: a}}
      verdict: Allowed
      warnings: []
    - name: the class annotation changes
      old: {metadata: {annotations: {volume.beta.kubernetes.io/storage-class: a}}}
      new: {metadata: {annotations: {volume.beta.kubernetes.io/storage-class: b}}}
      verdict: Denied
      message: annotation is immutable
    - name: an empty class annotation goes
      old: {metadata: {annotations: {volume.beta.kubernetes.io/storage-class: ""}}}
      new: {}
      verdict: Allowed
    - name: the class annotation moves to the field
      old: {metadata: {annotations: {volume.beta.kubernetes.io/storage-class: a}}, status: {phase: Pending}}
      new: {spec: {storageClassName: a}}
      verdict: Allowed
      warnings: []
    - name: the field contradicts the class annotation
      old: {metadata: {annotations: {volume.beta.kubernetes.io/storage-class: a}}}
      new: {metadata: {annotations: {volume.beta.kubernetes.io/storage-class: a}}, spec: {storageClassName: b}}
      verdict: Denied
      message: the class that the annotation named
    - name: the volume is dropped
      old: {spec: {volumeName: a}}
      new: {}
      verdict: Denied
      message: volumeName may not be removed
    - name: a volume is set
      old: {}
      new: {spec: {volumeName: a}}
      verdict: Allowed
      warnings: [not bound to another volume]
    - name: attributes are set
      old: {}
      new: {spec: {volumeAttributesClassName: fast}}
      verdict: Allowed
      warnings: [only if the claim is bound]
    - name: attributes are set on a bound claim
      old: {status: {phase: Bound}}
      new: {spec: {volumeAttributesClassName: fast}}
      verdict: Allowed
      warnings: []
    - name: attributes are set on a pending claim
      old: {status: {phase: Pending}}
      new: {spec: {volumeAttributesClassName: fast}}
      verdict: Denied
      message: immutable until the claim is bound
    - name: attributes in effect are removed
      old: {spec: {volumeAttributesClassName: fast}, status: {phase: Bound, currentVolumeAttributesClassName: fast}}
      new: {}
      verdict: Denied
      message: once it has taken effect
