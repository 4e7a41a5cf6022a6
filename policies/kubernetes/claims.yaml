apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: kubernetes-persistentvolumeclaims
spec:
  match: {kind: PersistentVolumeClaim, resource: persistentvolumeclaims}
  checkOnly: true
  fields:
    - path: spec
      change: Never
      except:
        # The entries below judge these.
        - spec.resources.requests.storage
        - spec.storageClassName
        - spec.volumeAttributesClassName
        - spec.volumeMode
        - spec.volumeName
      hint: &hint make a new claim and copy the data
    - {path: spec.volumeMode, change: Never, hint: *hint}
    - {path: spec.volumeName, change: SetOnce, hint: *hint}
    - {path: spec.storageClassName, change: SetOnce, hint: *hint}
    - path: metadata.annotations["volume.beta.kubernetes.io/storage-class"]
      unset: Zero
      changeRule: self == null && !has(oldObject.spec.storageClassName) && oldSelf == object.spec.?storageClassName.orValue(null)
      message: the storage class annotation is immutable, unless it moves to spec.storageClassName
      hint: *hint
    - path: spec.storageClassName
      changeRule: >-
        oldSelf != null || self == oldObject.metadata.?annotations[?"volume.beta.kubernetes.io/storage-class"].orValue(self)
      message: storageClassName must be the class that the annotation named
      hint: *hint

    # The earlier object has a phase only if it was read from a cluster.
    - path: spec.resources.requests.storage
      change: Never
      when: &unbound oldObject.status.?phase.orValue("Bound") != "Bound"
      message: storage is immutable until the claim is bound
      hint: &wait wait for it to be bound, or recreate the claim, which holds no data yet
    - path: spec.volumeAttributesClassName
      change: Never
      when: *unbound
      message: volumeAttributesClassName is immutable until the claim is bound
      hint: *wait
    - path: spec.volumeAttributesClassName
      when: has(oldObject.status.currentVolumeAttributesClassName)
      changeRule: self != null && self != ""
      message: volumeAttributesClassName may not be removed once it has taken effect
      hint: name another class instead
    # After an expansion has failed, the request may fall back towards the volume's size.
    - path: spec.resources.requests.storage
      when: &maybe-bound oldObject.status.?phase.orValue("Bound") == "Bound"
      changeRule: >-
        self != null && (quantity(self).isGreaterThan(quantity(oldSelf))
          || quantity(self).isGreaterThan(quantity(oldObject.status.?capacity.storage.orValue(oldSelf))))
      message: storage can not be less than its previous value
      hint: *hint
    - path: spec.resources.requests.storage
      when: *maybe-bound
      changeRule: self == null || !quantity(self).isGreaterThan(quantity(oldSelf))
      action: Warn
      message: a claim can grow only if it is bound and its StorageClass allows volume expansion
    - path: spec.volumeAttributesClassName
      change: Never
      when: &unknown "!has(oldObject.status.phase)"
      action: Warn
      message: volumeAttributesClassName can change only if the claim is bound
    - path: spec.volumeName
      when: *unknown
      changeRule: oldSelf != null
      action: Warn
      message: volumeName can be set only if the claim is not bound to another volume
    - path: spec.storageClassName
      when: *unknown
      changeRule: oldSelf != null
      action: Warn
      message: storageClassName can be set only if the cluster has not given the claim another class
