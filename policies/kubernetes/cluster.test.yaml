# Model-written. tests/cluster/schemas/built_in.rs replays these cases on a real API server.
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata:
  name: rolebindings
spec:
  base:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: {name: web}
    roleRef: {kind: ClusterRole, name: view}
  cases:
    - name: the role changes
      old: {}
      new: {roleRef: {name: edit}}
      verdict: Denied
      message: is immutable
    - name: the default group is spelled out
      old: {}
      new: {roleRef: {apiGroup: rbac.authorization.k8s.io}}
      verdict: Allowed
      warnings: []
---
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata:
  name: clusterrolebindings
spec:
  base:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata: {name: web}
    roleRef: {kind: ClusterRole, name: view}
  cases:
    - name: the role changes
      old: {}
      new: {roleRef: {name: edit}}
      verdict: Denied
      message: is immutable
    - name: the default group is spelled out
      old: {}
      new: {roleRef: {apiGroup: rbac.authorization.k8s.io}}
      verdict: Allowed
      warnings: []
---
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata:
  name: priorityclasses
spec:
  base:
    apiVersion: scheduling.k8s.io/v1
    kind: PriorityClass
    metadata: {name: web}
  cases:
    - name: the value changes
      old: {}
      new: {value: 5}
      verdict: Denied
      message: value is immutable
    - name: zero is spelled out
      old: {}
      new: {value: 0}
      verdict: Allowed
      warnings: []
    - name: preemption changes
      old: {}
      new: {preemptionPolicy: Never}
      verdict: Denied
      message: preemptionPolicy is immutable
---
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata:
  name: events
spec:
  base:
    apiVersion: events.k8s.io/v1
    kind: Event
    metadata: {name: web}
    eventTime: "2025-01-01T00:00:00.000000Z"
    reportingController: example.com/a
    reportingInstance: a
    action: Start
    reason: Started
    type: Normal
  cases:
    - name: the reason changes
      old: {}
      new: {reason: Stopped}
      verdict: Denied
      message: an Event is immutable
    - name: a series begins
      old: {}
      new: {series: {count: 2, lastObservedTime: "2025-01-02T00:00:00.000000Z"}}
      verdict: Allowed
      warnings: []
---
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata:
  name: runtimeclasses
spec:
  base:
    apiVersion: node.k8s.io/v1
    kind: RuntimeClass
    metadata: {name: web}
    handler: a
  cases:
    - name: the handler changes
      old: {}
      new: {handler: b}
      verdict: Denied
      message: handler is immutable
---
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata:
  name: resourcequotas
spec:
  base:
    apiVersion: v1
    kind: ResourceQuota
    metadata: {name: web}
    spec: {hard: {pods: 9}, scopes: [Terminating, BestEffort]}
  cases:
    - name: the scopes are reordered
      old: {}
      new: {spec: {scopes: [BestEffort, Terminating]}}
      verdict: Allowed
      warnings: []
    - name: a scope is removed
      old: {}
      new: {spec: {scopes: [BestEffort]}}
      verdict: Denied
      message: scopes is immutable
---
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata:
  name: nodes
spec:
  base:
    apiVersion: v1
    kind: Node
    metadata: {name: web}
  cases:
    - name: a range and a provider are set
      old: {}
      new: {spec: {podCIDR: 10.1.0.0/24, providerID: a}}
      verdict: Allowed
      warnings: []
    - name: the range changes
      old: {spec: {podCIDR: 10.1.0.0/24}}
      new: {spec: {podCIDR: 10.2.0.0/24}}
      verdict: Denied
      message: podCIDR is immutable
    - name: the ranges change
      old: {spec: {podCIDRs: [10.1.0.0/24]}}
      new: {spec: {podCIDRs: [10.1.0.0/24, "2001:db8::/64"]}}
      verdict: Denied
      message: is immutable
    - name: a dropped range lives on in the list of ranges
      old: {spec: {podCIDR: 10.1.0.0/24}}
      new: {spec: {}}
      verdict: Allowed
      warnings: []
    - name: the provider changes
      old: {spec: {providerID: a}}
      new: {spec: {providerID: b}}
      verdict: Denied
      message: providerID is immutable
    - name: an external id is set
      old: {}
      new: {spec: {externalID: a}}
      verdict: Denied
      message: externalID is immutable
---
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata:
  name: customresourcedefinitions
spec:
  base:
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: widgets.example.com}
    spec:
      group: example.com
      scope: Namespaced
      names: {kind: Widget, plural: widgets}
      versions:
        - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
        - {name: v2, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}
  cases:
    - name: the scope changes
      old: {}
      new: {spec: {scope: Cluster}}
      verdict: Denied
      message: scope is immutable
    - name: the kind changes
      old: {}
      new: {spec: {names: {kind: Gadget}}}
      verdict: Denied
      message: kind is immutable
    - name: the storage version is removed
      old: {}
      new: {spec: {versions: [{name: v2, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}
      verdict: Denied
      message: must stay in spec.versions
    - name: another version is removed
      old: {}
      new: {spec: {versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}
      verdict: Allowed
      warnings: [only if it is not in status.storedVersions]
    - name: a version that was never stored is removed
      old: {status: {storedVersions: [v1]}}
      new: {spec: {versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}
      verdict: Allowed
      warnings: []
