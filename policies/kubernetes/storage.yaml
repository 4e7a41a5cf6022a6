apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: kubernetes-persistentvolumes
spec:
  match: {kind: PersistentVolume, resource: persistentvolumes}
  checkOnly: true
  fields:
    # What the exceptions leave is the volume's source and its mode.
    - path: spec
      change: Never
      except:
        - spec.accessModes
        - spec.capacity
        - spec.claimRef
        - spec.csi.controllerExpandSecretRef
        - spec.mountOptions
        - spec.nodeAffinity
        - spec.persistentVolumeReclaimPolicy
        - spec.storageClassName
        - spec.volumeAttributesClassName
        - spec.volumeMode
      message: the volume source is immutable after creation
    - {path: spec.volumeMode, change: Never}
    - {path: spec.nodeAffinity, change: SetOnce}
    - {path: spec.csi.controllerExpandSecretRef, change: SetOnce}
    - {path: spec.volumeAttributesClassName, change: NoRemoval}
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: kubernetes-storageclasses
spec:
  match: {group: storage.k8s.io, kind: StorageClass, resource: storageclasses}
  checkOnly: true
  fields:
    - {path: provisioner, change: Never}
    - {path: reclaimPolicy, change: Never}
    - {path: volumeBindingMode, change: Never}
    - path: parameters
      change: Never
      hint: recreate the StorageClass, which leaves its volumes alone; leave out an empty map
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: kubernetes-volumeattributesclasses
spec:
  match: {group: storage.k8s.io, kind: VolumeAttributesClass, resource: volumeattributesclasses}
  checkOnly: true
  fields:
    - {path: driverName, change: Never}
    - {path: parameters, change: Never}
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: kubernetes-csidrivers
spec:
  match: {group: storage.k8s.io, kind: CSIDriver, resource: csidrivers}
  checkOnly: true
  fields:
    - {path: spec.attachRequired, change: Never}
    - {path: spec.volumeLifecycleModes, change: Never}
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: kubernetes-csinodes
spec:
  match: {group: storage.k8s.io, kind: CSINode, resource: csinodes}
  checkOnly: true
  fields:
    - {path: 'spec.drivers[name]', changeRule: "false", message: drivers is immutable}
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: kubernetes-csistoragecapacities
spec:
  match: {group: storage.k8s.io, kind: CSIStorageCapacity, resource: csistoragecapacities}
  checkOnly: true
  fields:
    - {path: nodeTopology, change: Never}
    - {path: storageClassName, change: Never}
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: kubernetes-volumeattachments
spec:
  match: {group: storage.k8s.io, kind: VolumeAttachment, resource: volumeattachments}
  checkOnly: true
  fields:
    - {path: spec, change: Never}
