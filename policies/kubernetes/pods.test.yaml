# Model-written. tests/cluster/schemas/built_in.rs replays these cases on a real API server.
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata:
  name: pods
spec:
  base:
    apiVersion: v1
    kind: Pod
    metadata: {name: web}
    spec: {containers: [{name: app, image: "web:1"}]}
  cases:
    - name: a sidecar is added
      old: {spec: {containers: [{name: app, image: "web:1"}]}}
      new: {spec: {containers: [{name: app, image: "web:1"}, {name: proxy, image: "proxy:1"}]}}
      verdict: Denied
      field: spec.containers
      message: recreate the Pod
    - name: an init container is added
      old: {}
      new: {spec: {initContainers: [{name: migrate, image: "migrate:1"}]}}
      verdict: Denied
      field: spec.initContainers
      message: is immutable
    - name: a volume is added
      old: {}
      new: {spec: {volumes: [{name: scratch, emptyDir: {}}]}}
      verdict: Denied
      field: spec.volumes
      message: is immutable
    - name: a Pod becomes a mirror
      old: {spec: {nodeName: one}}
      new: {metadata: {annotations: {kubernetes.io/config.mirror: a}}, spec: {nodeName: one}}
      verdict: Denied
      message: mirror pod annotation is immutable
    - name: a subdomain is added
      old: {}
      new: {spec: {subdomain: web}}
      verdict: Denied
      message: is immutable
    - name: the image becomes latest
      old: {}
      new: {spec: {containers: [{name: app, image: web}]}}
      verdict: Allowed
      warnings: []
    - name: the command changes
      old: {}
      new: {spec: {containers: [{name: app, image: "web:1", command: [serve]}]}}
      verdict: Denied
      message: is immutable
    - name: a container is added
      old: {}
      new: {spec: {containers: [{name: app, image: "web:1"}, {name: log, image: "log:1"}]}}
      verdict: Denied
      message: is immutable
    - name: requests that equal the limits are spelled out
      old: {spec: {containers: [{name: app, image: web, resources: {limits: {cpu: 1}}}]}}
      new: {spec: {containers: [{name: app, image: web, resources: {limits: {cpu: 1}, requests: {cpu: 1000m}}}]}}
      verdict: Allowed
      warnings: []
    - name: a deadline is set
      old: {}
      new: {spec: {activeDeadlineSeconds: 60}}
      verdict: Allowed
      warnings: []
    - name: the deadline is raised
      old: {spec: {activeDeadlineSeconds: 60}}
      new: {spec: {activeDeadlineSeconds: 90}}
      verdict: Denied
      message: may only be set or lowered
    - name: the deadline is removed
      old: {spec: {activeDeadlineSeconds: 60}}
      new: {}
      verdict: Denied
      message: may only be set or lowered
    - name: the grace period changes
      old: {}
      new: {spec: {terminationGracePeriodSeconds: 5}}
      verdict: Denied
      message: terminationGracePeriodSeconds is immutable
    - name: the account changes
      old: {spec: {serviceAccountName: a}}
      new: {spec: {serviceAccountName: b}}
      verdict: Denied
      message: serviceAccountName is immutable
    - name: a dropped account lives on under its field's older name
      old: {spec: {serviceAccountName: a}}
      new: {}
      verdict: Allowed
      warnings: []
    - name: a toleration is added
      old: {}
      new: {spec: {tolerations: [{key: a, operator: Exists, effect: NoExecute, tolerationSeconds: 5}]}}
      verdict: Allowed
      warnings: []
    - name: a toleration's seconds change
      old: {spec: {tolerations: [{key: a, operator: Exists, effect: NoExecute, tolerationSeconds: 5}]}}
      new: {spec: {tolerations: [{key: a, operator: Exists, effect: NoExecute, tolerationSeconds: 9}]}}
      verdict: Allowed
      warnings: []
    - name: a toleration is removed
      old: {spec: {tolerations: [{key: a, operator: Exists, effect: NoExecute, tolerationSeconds: 5}]}}
      new: {}
      verdict: Denied
      message: existing toleration can not be modified
    - name: a gate is removed
      old: {spec: {schedulingGates: [{name: a}]}}
      new: {}
      verdict: Allowed
      warnings: []
    - name: a gate is added
      old: {}
      new: {spec: {schedulingGates: [{name: a}]}}
      verdict: Denied
      message: may only be removed
    - name: a node selector is added
      old: {}
      new: {spec: {nodeSelector: {pool: a}}}
      verdict: Denied
      message: nodeSelector is immutable
    - name: a node selector is added at a gate
      old: {spec: {schedulingGates: [{name: a}]}}
      new: {spec: {schedulingGates: [{name: a}], nodeSelector: {pool: a}}}
      verdict: Allowed
      warnings: []
    - name: a node selector changes at a gate
      old: {spec: {schedulingGates: [{name: a}], nodeSelector: {pool: a}}}
      new: {spec: {schedulingGates: [{name: a}], nodeSelector: {pool: b}}}
      verdict: Denied
      message: must keep every earlier item
    - name: a node affinity is added
      old: {}
      new: {spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: Exists}]}]}}}}}
      verdict: Denied
      message: nodeAffinity is immutable
    - name: an empty affinity is added
      old: {}
      new: {spec: {affinity: {}}}
      verdict: Denied
      message: affinity is immutable
    - name: a node affinity narrows at a gate
      old: {spec: {schedulingGates: [{name: a}], affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: Exists}]}]}}}}}
      new: {spec: {schedulingGates: [{name: a}], affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: Exists}, {key: b, operator: Exists}]}]}}}}}
      verdict: Allowed
      warnings: []
    - name: a node affinity changes at a gate
      old: {spec: {schedulingGates: [{name: a}], affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: Exists}]}]}}}}}
      new: {spec: {schedulingGates: [{name: a}], affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: b, operator: Exists}, {key: a, operator: Exists}]}]}}}}}
      verdict: Denied
      message: requirements may only be added
    - name: an annotation is added
      old: {}
      new: {metadata: {annotations: {a: b}}}
      verdict: Allowed
      warnings: []
    - name: an AppArmor annotation is added
      old: {}
      new: {metadata: {annotations: {container.apparmor.security.beta.kubernetes.io/app: unconfined}}}
      verdict: Denied
      message: AppArmor annotations are immutable
