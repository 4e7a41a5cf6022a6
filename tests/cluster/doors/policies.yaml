apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata: {name: autoscalers}
spec:
  match: {group: autoscaling, kind: HorizontalPodAutoscaler, resource: horizontalpodautoscalers}
  fields: [{path: spec.metrics, change: Never, required: true}]
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata: {name: engines}
spec:
  match: {group: example.com, kind: Database, resource: databases, versions: [v1]}
  fields:
    - {path: spec.engine, change: Never}
    - {path: spec.instances, rule: self % 2 == 1, message: instances must be odd}
    - {path: spec.standby, rule: self < object.spec.instances, message: one instance must not be a standby}
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata: {name: tiers}
spec:
  match: {group: example.com, kind: Database, resource: databases, versions: [v1beta1]}
  fields: [{path: spec.tier, change: Never}]
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata: {name: databases}
spec:
  match:
    group: example.com
    kind: Database
    resource: databases
    namespaceSelector: {matchLabels: {stage: live}}
    objectSelector: {matchLabels: {keep: "yes"}}
  exempt: {users: ["system:serviceaccount:default:rescue"]}
  deletion: Guarded
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata: {name: caches}
spec:
  match: {group: example.com, kind: Cache, resource: caches}
  action: Warn
  deletion: Guarded
  fields: [{path: spec.size, change: Never}]
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata: {name: deployments}
spec:
  match: {group: apps, kind: Deployment, resource: deployments}
  fields: [{path: spec.replicas, change: GrowOnly}]
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata: {name: critical}
spec:
  match: {group: apps, kind: Deployment, resource: deployments, objectSelector: {matchLabels: {tier: critical}}}
  fields: [{path: spec.replicas, rule: self <= 5, message: five are enough}]
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata: {name: pods}
spec:
  match: {kind: Pod, resource: pods}
  deletion: Guarded
  fields:
    - {path: spec, change: Never}
    - {path: metadata.labels, change: Never}
    - {path: spec.nodeName, rule: self.startsWith("pool-"), message: the node must be of the pool}
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata: {name: namespaces}
spec:
  match: {kind: Namespace, resource: namespaces, namespaceSelector: {matchLabels: {owned: "yes"}}}
  fields: [{path: metadata.labels.owner, change: Never}, {path: spec, change: Never}]
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata: {name: requests}
spec:
  match: {group: certificates.k8s.io, kind: CertificateSigningRequest, resource: certificatesigningrequests}
  fields: [{path: 'status.conditions[*].reason', rule: self != "Unchecked", message: check it first}]
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata: {name: scalers}
spec:
  match: {group: apps, kind: ReplicaSet, resource: replicasets}
  fields: [{path: spec.replicas, writers: {users: ["system:serviceaccount:default:*"]}}]
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata: {name: pinned}
spec:
  match: {kind: Pod, resource: pods, namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: pinned}}}
  deletion: Never
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata: {name: migrations}
spec:
  match: {kind: ConfigMap, resource: configmaps}
  deleteRules: [{rule: 'oldObject.?data.?phase.orValue("") != "Migrating"', message: wait for the migration}]
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata: {name: vaults}
spec:
  match: {group: example.com, kind: Vault, resource: vaults, versions: [v1alpha1]}
  deletion: Never
  exceptions: [{namespace: old, name: empty, until: "2999-01-01T00:00:00Z", reason: emptied}]
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata: {name: receipts}
spec:
  match: {kind: Secret, resource: secrets}
  fields: [{path: ., change: Never, except: [data.note]}]
