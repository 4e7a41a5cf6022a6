# Model-written. tests/cluster/schemas/built_in.rs replays these cases on a real API server.
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata:
  name: deployments
spec:
  base:
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    spec:
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web, tier: front}}
        spec: {containers: [{name: app, image: "web:1"}]}
  cases:
    - name: the selector gains a label
      old: {}
      new: {spec: {selector: {matchLabels: {tier: front}}}}
      verdict: Denied
      message: is immutable
    - name: an empty list in the selector is no change
      old: {}
      new: {spec: {selector: {matchExpressions: []}}}
      verdict: Allowed
      warnings: []
    - name: the strategy becomes Recreate
      old: {}
      new: {spec: {strategy: {type: Recreate}}}
      verdict: Allowed
      warnings: []
---
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata:
  name: replicasets
spec:
  base:
    apiVersion: apps/v1
    kind: ReplicaSet
    metadata: {name: web}
    spec:
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web, tier: front}}
        spec: {containers: [{name: app, image: "web:1"}]}
  cases:
    - name: the selector gains a label
      old: {}
      new: {spec: {selector: {matchLabels: {tier: front}}}}
      verdict: Denied
      message: is immutable
---
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata:
  name: daemonsets
spec:
  base:
    apiVersion: apps/v1
    kind: DaemonSet
    metadata: {name: web}
    spec:
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web, tier: front}}
        spec: {containers: [{name: app, image: "web:1"}]}
  cases:
    - name: the selector gains a label
      old: {}
      new: {spec: {selector: {matchLabels: {tier: front}}}}
      verdict: Denied
      message: is immutable
    - name: the strategy becomes OnDelete
      old: {}
      new: {spec: {updateStrategy: {type: OnDelete}}}
      verdict: Allowed
      warnings: []
---
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata:
  name: statefulsets
spec:
  base:
    apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: web}
    spec:
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web, tier: front}}
        spec: {containers: [{name: app, image: "web:1"}]}
  cases:
    - name: the selector gains a label
      old: {}
      new: {spec: {selector: {matchLabels: {tier: front}}}}
      verdict: Denied
      message: is immutable
    - name: serviceName is set
      old: {}
      new: {spec: {serviceName: web}}
      verdict: Denied
      message: serviceName is immutable
    - name: the default podManagementPolicy is spelled out
      old: {}
      new: {spec: {podManagementPolicy: OrderedReady, replicas: 3}}
      verdict: Allowed
      warnings: []
    - name: another podManagementPolicy is dropped
      old: {spec: {podManagementPolicy: Parallel}}
      new: {}
      verdict: Denied
      message: podManagementPolicy is immutable
    - name: a claim template grows
      old: {spec: {volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}}
      new: {spec: {volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}}]}}
      verdict: Denied
      message: is immutable
    - name: a claim template's size is given in bytes
      old: {spec: {volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}}
      new: {spec: {volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1073741824}}}}]}}
      verdict: Allowed
      warnings: []
    - name: a strategy that was spelled out becomes OnDelete
      old: {spec: {updateStrategy: {type: RollingUpdate}}}
      new: {spec: {updateStrategy: {type: OnDelete}}}
      verdict: Allowed
      warnings: []
---
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata:
  name: controllerrevisions
spec:
  base:
    apiVersion: apps/v1
    kind: ControllerRevision
    metadata: {name: web}
    revision: 1
    data: {a: 1}
  cases:
    - name: the data changes
      old: {}
      new: {data: {a: 2}}
      verdict: Denied
      message: is immutable
