# Model-written. tests/cluster/schemas/built_in.rs replays these cases on a real API server.
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata:
  name: persistentvolumes
spec:
  base:
    apiVersion: v1
    kind: PersistentVolume
    metadata: {name: web}
    spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, csi: {driver: example.com, volumeHandle: a}}
  cases:
    - name: capacity and class change
      old: {}
      new: {spec: {capacity: {storage: 2Gi}, storageClassName: slow}}
      verdict: Allowed
      warnings: []
    - name: the handle changes
      old: {}
      new: {spec: {csi: {volumeHandle: b}}}
      verdict: Denied
      message: volume source is immutable
    - name: the mode changes
      old: {}
      new: {spec: {volumeMode: Block}}
      verdict: Denied
      message: volumeMode is immutable
    - name: a node affinity is added
      old: {}
      new: {spec: {nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [a]}]}]}}}}
      verdict: Allowed
      warnings: []
    - name: the node affinity changes
      old: {spec: {nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [a]}]}]}}}}
      new: {spec: {nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [b]}]}]}}}}
      verdict: Denied
      message: is immutable
    - name: a beta label gives way to its successor
      old: {spec: {nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: failure-domain.beta.kubernetes.io/zone, operator: In, values: [a]}]}]}}}}
      new: {spec: {nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [a]}]}]}}}}
      verdict: Allowed
      warnings: []
    - name: an expansion secret is added
      old: {}
      new: {spec: {csi: {controllerExpandSecretRef: {name: a, namespace: default}}}}
      verdict: Allowed
      warnings: []
    - name: the expansion secret changes
      old: {spec: {csi: {controllerExpandSecretRef: {name: a, namespace: default}}}}
      new: {spec: {csi: {controllerExpandSecretRef: {name: b, namespace: default}}}}
      verdict: Denied
      message: is immutable
    - name: attributes are removed
      old: {spec: {volumeAttributesClassName: fast}}
      new: {}
      verdict: Denied
      message: may not be removed
---
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata:
  name: storageclasses
spec:
  base:
    apiVersion: storage.k8s.io/v1
    kind: StorageClass
    metadata: {name: web}
    provisioner: example.com/a
  cases:
    - name: the provisioner changes
      old: {}
      new: {provisioner: example.com/b}
      verdict: Denied
      message: provisioner is immutable
    - name: the reclaim policy changes
      old: {}
      new: {reclaimPolicy: Retain}
      verdict: Denied
      message: reclaimPolicy is immutable
    - name: the binding mode changes
      old: {}
      new: {volumeBindingMode: WaitForFirstConsumer}
      verdict: Denied
      message: volumeBindingMode is immutable
    - name: a parameter is added
      old: {}
      new: {parameters: {a: b}}
      verdict: Denied
      message: parameters is immutable
    - name: empty parameters are removed
      old: {parameters: {}}
      new: {allowVolumeExpansion: true}
      verdict: Allowed
      warnings: []
---
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata:
  name: volumeattributesclasses
spec:
  base:
    apiVersion: storage.k8s.io/v1
    kind: VolumeAttributesClass
    metadata: {name: web}
    driverName: example.com
    parameters: {a: b}
  cases:
    - name: the driver changes
      old: {}
      new: {driverName: example.org}
      verdict: Denied
      message: driverName is immutable
    - name: a parameter changes
      old: {}
      new: {parameters: {a: c}}
      verdict: Denied
      message: is immutable
---
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata:
  name: csidrivers
spec:
  base:
    apiVersion: storage.k8s.io/v1
    kind: CSIDriver
    metadata: {name: web}
    spec: {}
  cases:
    - name: attaching is switched off
      old: {}
      new: {spec: {attachRequired: false}}
      verdict: Denied
      message: attachRequired is immutable
    - name: the modes change
      old: {}
      new: {spec: {volumeLifecycleModes: [Ephemeral]}}
      verdict: Denied
      message: is immutable
    - name: the free fields change
      old: {}
      new: {spec: {podInfoOnMount: true, fsGroupPolicy: File}}
      verdict: Allowed
      warnings: []
---
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata:
  name: csinodes
spec:
  base:
    apiVersion: storage.k8s.io/v1
    kind: CSINode
    metadata: {name: web}
    spec: {drivers: [{name: a, nodeID: one}]}
  cases:
    - name: a driver's node id changes
      old: {}
      new: {spec: {drivers: [{name: a, nodeID: two}]}}
      verdict: Denied
      message: is immutable
    - name: a driver is replaced
      old: {}
      new: {spec: {drivers: [{name: b, nodeID: one}]}}
      verdict: Allowed
      warnings: []
    - name: a driver's topology changes
      old: {}
      new: {spec: {drivers: [{name: a, nodeID: one, topologyKeys: [zone]}]}}
      verdict: Denied
      message: is immutable
---
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata:
  name: csistoragecapacities
spec:
  base:
    apiVersion: storage.k8s.io/v1
    kind: CSIStorageCapacity
    metadata: {name: web}
    storageClassName: a
  cases:
    - name: the class changes
      old: {}
      new: {storageClassName: b}
      verdict: Denied
      message: storageClassName is immutable
    - name: a topology is added
      old: {}
      new: {nodeTopology: {matchLabels: {zone: a}}}
      verdict: Denied
      message: nodeTopology is immutable
---
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata:
  name: volumeattachments
spec:
  base:
    apiVersion: storage.k8s.io/v1
    kind: VolumeAttachment
    metadata: {name: web}
    spec: {attacher: example.com, nodeName: a, source: {persistentVolumeName: a}}
  cases:
    - name: the node changes
      old: {}
      new: {spec: {nodeName: b}}
      verdict: Denied
      message: is immutable
