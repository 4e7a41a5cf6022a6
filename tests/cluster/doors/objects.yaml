# An owner reference gets its uid from the object of its name.
- {apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {stage: live}}}
- {apiVersion: v1, kind: Namespace, metadata: {name: released, labels: {stage: live}}}
- {apiVersion: v1, kind: Namespace, metadata: {name: trial}}
- {apiVersion: v1, kind: Namespace, metadata: {name: owned, labels: {owned: "yes", owner: ann}}}
- {apiVersion: v1, kind: Namespace, metadata: {name: leaving, labels: {owned: "yes", owner: ann}}}
- {apiVersion: v1, kind: ServiceAccount, metadata: {name: rescue, namespace: default}}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRoleBinding
  metadata: {name: rescue}
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
  subjects: [{kind: ServiceAccount, name: rescue, namespace: default}]
- {apiVersion: v1, kind: ConfigMap, metadata: {name: stack, namespace: shop}}
- {apiVersion: v1, kind: ConfigMap, metadata: {name: alone, namespace: shop}}
- apiVersion: example.com/v1
  kind: Database
  metadata:
    name: orders
    namespace: shop
    labels: {keep: "yes"}
    ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: stack, blockOwnerDeletion: true}]
  spec: {engine: postgres, tier: gold, instances: 3, standby: 2}
- apiVersion: example.com/v1
  kind: Database
  metadata: {name: old, namespace: released, labels: {keep: "yes"}, annotations: {holdfast.dev/allow-delete: "true"}}
- {apiVersion: example.com/v1, kind: Database, metadata: {name: scratch, namespace: trial, labels: {keep: "yes"}}}
- {apiVersion: example.com/v1, kind: Cache, metadata: {name: pages, namespace: trial}, spec: {size: 1}}
- apiVersion: autoscaling/v1
  kind: HorizontalPodAutoscaler
  metadata: {name: web, namespace: default}
  spec: {scaleTargetRef: {kind: Deployment, name: web, apiVersion: apps/v1}, maxReplicas: 5, targetCPUUtilizationPercentage: 60}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web, namespace: default, labels: {tier: critical}}
  spec: &three
    replicas: 3
    selector: {matchLabels: {app: web}}
    template:
      metadata: {labels: {app: web}}
      spec: &pod {containers: [{name: app, image: app, resources: {requests: {cpu: "1"}}}]}
- {apiVersion: apps/v1, kind: Deployment, metadata: {name: preview, namespace: default}, spec: *three}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    name: web-1
    namespace: default
    ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, blockOwnerDeletion: true}]
  spec: *three
- apiVersion: v1
  kind: Pod
  metadata:
    name: ledger
    namespace: default
    labels: {app: web}
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-1, blockOwnerDeletion: true}]
  spec: *pod
- {apiVersion: v1, kind: Pod, metadata: {name: spare, namespace: released, annotations: {holdfast.dev/allow-delete: "true"}}, spec: *pod}
- {apiVersion: v1, kind: Namespace, metadata: {name: pinned}}
- {apiVersion: v1, kind: Pod, metadata: {name: pinned, namespace: pinned, annotations: {holdfast.dev/allow-delete: "true"}}, spec: *pod}
- {apiVersion: v1, kind: Namespace, metadata: {name: busy}}
- {apiVersion: v1, kind: ConfigMap, metadata: {name: job, namespace: busy}, data: {phase: Migrating}}
- {apiVersion: v1, kind: Namespace, metadata: {name: bank}}
- {apiVersion: v1, kind: Namespace, metadata: {name: old}}
- {apiVersion: example.com/v1, kind: Vault, metadata: {name: gold, namespace: bank}}
- {apiVersion: example.com/v1, kind: Vault, metadata: {name: empty, namespace: old}}
- {apiVersion: v1, kind: Secret, metadata: {name: receipt, namespace: default}}
- {apiVersion: apps/v1, kind: Deployment, metadata: {name: large, namespace: default}, spec: {<<: *three, replicas: 6}}
