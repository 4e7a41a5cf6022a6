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
      hint: &hint recreate the PersistentVolume, with the reclaim policy Retain so that its data stays
    - {path: spec.volumeMode, change: Never, hint: *hint}
    # A beta topology label may give way to its successor.
    - path: spec.nodeAffinity
      changeRule: >-
        oldSelf == null || self != null && has(self.required) && [self.required.?nodeSelectorTerms.orValue([])].all(terms,
          size(terms) == size(oldSelf.required.nodeSelectorTerms) && oldSelf.required.nodeSelectorTerms.all(index, old,
            terms[index].?matchFields == old.?matchFields && [terms[index].?matchExpressions.orValue([])].all(new,
              size(new) == size(old.?matchExpressions.orValue([])) && old.?matchExpressions.orValue([]).all(place, it,
                new[place].?operator == it.?operator && new[place].?values == it.?values && [it.key, dyn({
                  "failure-domain.beta.kubernetes.io/zone": "topology.kubernetes.io/zone",
                  "failure-domain.beta.kubernetes.io/region": "topology.kubernetes.io/region",
                  "beta.kubernetes.io/instance-type": "node.kubernetes.io/instance-type",
                  "beta.kubernetes.io/os": "kubernetes.io/os",
                  "beta.kubernetes.io/arch": "kubernetes.io/arch"
                })[?it.key].orValue(it.key)].exists(key, key == new[place].?key.orValue(""))))))
      message: nodeAffinity is immutable once set, except for updating from beta label to GA
      hint: *hint
    - {path: spec.csi.controllerExpandSecretRef, change: SetOnce, hint: *hint}
    - {path: spec.volumeAttributesClassName, change: NoRemoval, hint: name another class instead}
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: kubernetes-storageclasses
spec:
  match: {group: storage.k8s.io, kind: StorageClass, resource: storageclasses}
  checkOnly: true
  fields:
    - {path: provisioner, change: Never, hint: &hint "recreate the StorageClass, which leaves its volumes alone"}
    - {path: reclaimPolicy, change: Never, hint: *hint}
    - {path: volumeBindingMode, change: Never, hint: *hint}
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
    - {path: driverName, change: Never, hint: &hint "make a class of another name, and point the claims to it"}
    - {path: parameters, change: Never, hint: *hint}
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: kubernetes-csidrivers
spec:
  match: {group: storage.k8s.io, kind: CSIDriver, resource: csidrivers}
  checkOnly: true
  fields:
    - {path: spec.attachRequired, change: Never, hint: &hint recreate the CSIDriver}
    - {path: spec.volumeLifecycleModes, change: Never, hint: *hint}
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: kubernetes-csinodes
spec:
  match: {group: storage.k8s.io, kind: CSINode, resource: csinodes}
  checkOnly: true
  fields:
    # Before 1.35 `allocatable` is frozen too, which holdfast checks by itself.
    - {path: 'spec.drivers[name].nodeID', change: Never, hint: &hint "remove the driver's entry, then add it again"}
    - {path: 'spec.drivers[name].topologyKeys', change: Never, hint: *hint}
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: kubernetes-csistoragecapacities
spec:
  match: {group: storage.k8s.io, kind: CSIStorageCapacity, resource: csistoragecapacities}
  checkOnly: true
  fields:
    - {path: nodeTopology, change: Never, hint: &hint recreate the CSIStorageCapacity}
    - {path: storageClassName, change: Never, hint: *hint}
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: kubernetes-volumeattachments
spec:
  match: {group: storage.k8s.io, kind: VolumeAttachment, resource: volumeattachments}
  checkOnly: true
  fields:
    - {path: spec, change: Never, hint: "delete the VolumeAttachment, which detaches the volume, and make another"}
