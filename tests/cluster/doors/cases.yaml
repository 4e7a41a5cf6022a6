# Model-written. Each is a dry run, which passes unless it has `refused`.
#   open: only the webhook refuses it.
#   harmless: the guarded object would survive it, so it passes while the webhook is down.
#   waits: the modes in which it passes only while the webhook answers.

# Versions
- {patch: &hpa /apis/autoscaling/v1/namespaces/default/horizontalpodautoscalers/web, body: {spec: {maxReplicas: 8}}, waits: [webhook]}
- {patch: *hpa, body: {spec: {targetCPUUtilizationPercentage: 95}}, refused: metrics is immutable}
- {patch: &beta /apis/example.com/v1beta1/namespaces/shop/databases/orders, body: {spec: {note: a}}, waits: [webhook]}
- {patch: *beta, body: {spec: {engine: mysql}}, refused: 'spec.engine: engine is immutable (was "postgres", now "mysql")'}
- {patch: &orders /apis/example.com/v1/namespaces/shop/databases/orders, body: {spec: {tier: tin}}, refused: tier is immutable}

# Scale
- {patch: &scale /apis/apps/v1/namespaces/default/deployments/web/scale, body: {spec: {replicas: 5}}, waits: [webhook, both]}
- {patch: *scale, body: {spec: {replicas: 0}}, refused: 'spec.replicas: replicas may only grow (was 3, now 0)'}
- {patch: *scale, body: {spec: {replicas: 6}}, refused: five are enough, open: true}
- {patch: /apis/apps/v1/namespaces/default/deployments/preview/scale, body: {spec: {replicas: 6}}, waits: [webhook, both]}
- {patch: &instances /apis/example.com/v1beta1/namespaces/shop/databases/orders/scale, body: {spec: {replicas: 5}}, waits: [webhook, both]}
- {patch: *instances, body: {spec: {replicas: 4}}, refused: 'spec.instances: instances must be odd (was 3, now 4)'}
- {patch: *instances, body: {spec: {replicas: 1}}, refused: one instance must not be a standby, open: true}
- {patch: /apis/example.com/v1/namespaces/trial/databases/scratch/scale, body: {spec: {replicas: 0}}, refused: instances must be odd}
- {patch: &sets /apis/apps/v1/namespaces/default/replicasets/web-1/scale, body: {spec: {replicas: 4}}, user: rescue, waits: [webhook]}
- {patch: *sets, body: {spec: {replicas: 4}}, refused: 'system:serviceaccount:default:*'}

# Pods. Scheduling is no change of a frozen spec or of frozen labels.
- post: &binding /api/v1/namespaces/default/pods/ledger/binding
  body: {metadata: {name: ledger, labels: {topology.kubernetes.io/zone: a}}, target: {name: pool-1}}
  waits: [webhook]
- {post: *binding, body: &elsewhere {metadata: {name: ledger}, target: {name: other}}, refused: 'spec.nodeName: the node must be of the pool'}
- {post: /api/v1/namespaces/default/bindings, body: *elsewhere, refused: the node must be of the pool}
- {post: *binding, body: {metadata: {name: ledger, labels: {app: db}}, target: {name: pool-1}}, refused: labels is immutable, open: true}
- patch: /api/v1/namespaces/default/pods/ledger/resize
  body: [{op: replace, path: /spec/containers/0/resources/requests/cpu, value: "2"}]
  refused: spec is immutable
- patch: /api/v1/namespaces/default/pods/ledger/ephemeralcontainers
  body: {spec: {ephemeralContainers: [{name: shell, image: shell}]}}
  refused: spec is immutable
- {patch: &status /api/v1/namespaces/default/pods/ledger/status, body: {status: {message: fine}}, waits: [webhook]}
- {patch: *status, body: {metadata: {labels: {app: db}}}, refused: labels is immutable}
- {post: /api/v1/namespaces/released/pods/spare/eviction, body: {apiVersion: policy/v1, kind: Eviction, metadata: {name: spare}}}
- post: /api/v1/namespaces/default/pods/ledger/eviction
  body: {apiVersion: policy/v1, kind: Eviction, metadata: {name: ledger}}
  refused: deletion is guarded
  open: true
- post: /api/v1/namespaces/pinned/pods/pinned/eviction
  body: {apiVersion: policy/v1, kind: Eviction, metadata: {name: pinned}}
  refused: may never be deleted

# Namespaces and signing requests
- {patch: /api/v1/namespaces/owned, body: {metadata: {labels: {owned: null, owner: bob}}}, refused: owner is immutable}
- put: /api/v1/namespaces/owned/finalize
  body: {metadata: {name: owned, labels: {owned: "yes", owner: bob}}, spec: {finalizers: [kubernetes]}}
  refused: owner is immutable
- {put: &finalize /api/v1/namespaces/leaving/finalize, body: {metadata: {name: leaving, labels: {owned: "yes", owner: ann}}, spec: {}}}
- {put: *finalize, body: {metadata: {name: leaving, labels: {owned: "yes", owner: bob}}, spec: {finalizers: [kubernetes]}}, refused: owner is immutable}
- patch: &approval /apis/certificates.k8s.io/v1/certificatesigningrequests/ann/approval
  body: {status: {conditions: [{type: Approved, status: "True", reason: Checked}]}}
  waits: [webhook]
- {patch: *approval, body: {status: {conditions: [{type: Approved, status: "True", reason: Unchecked}]}}, refused: check it first}

# Deletion, and the labels that select for it
- {delete: *beta, refused: deletion is guarded}
- {delete: /apis/example.com/v1/namespaces/shop/databases, refused: deletion is guarded}
- {delete: *orders, user: rescue}
- {delete: /apis/example.com/v1/namespaces/trial/databases}
- patch: *orders
  body: {metadata: {labels: {keep: null}}}
  refused: 'metadata.labels: the labels that select it must stay while it may not be deleted: metadata.annotations[holdfast.dev/allow-delete]: deletion is guarded'
- {patch: /apis/example.com/v1/namespaces/released/databases/old, body: {metadata: {labels: {keep: null}}}, waits: [webhook]}

# Cascades
- {delete: /api/v1/namespaces/shop, refused: 'Database shop/orders would be deleted with it: deletion is guarded', open: true}
- {delete: /api/v1/namespaces/shop, user: rescue, refused: 'hint: delete that object first', open: true}
- {delete: /api/v1/namespaces/released}
- {delete: /api/v1/namespaces/bank, refused: Vault bank/gold would be deleted with it, open: true}
- {delete: /apis/example.com/v1/namespaces/bank/vaults, refused: may never be deleted}
- {delete: /apis/example.com/v1/namespaces/old/vaults, waits: [webhook]}
- {delete: /api/v1/namespaces/busy, refused: 'ConfigMap busy/job would be deleted with it: wait for the migration', open: true}
- {delete: /api/v1/namespaces/pinned, refused: Pod pinned/pinned would be deleted with it, open: true}
- {delete: /api/v1/namespaces/trial, warns: Cache trial/pages would be deleted with it}
- {patch: /api/v1/namespaces/shop, body: &unstaged {metadata: {labels: {stage: null}}}, refused: Database shop/orders would lose its guard, open: true}
- put: /api/v1/namespaces/shop/finalize
  body: {metadata: {name: shop}, spec: {finalizers: [kubernetes]}}
  refused: Database shop/orders would lose its guard
  open: true
- {patch: /api/v1/namespaces/shop, body: {metadata: {labels: {team: a}}}}
- {patch: /api/v1/namespaces/released, body: *unstaged}
- {delete: /apis/apiextensions.k8s.io/v1/customresourcedefinitions/databases.example.com, refused: Database shop/orders would be deleted, open: true}
- {delete: '/apis/apiextensions.k8s.io/v1/customresourcedefinitions?fieldSelector=metadata.name%3Ddatabases.example.com', refused: Database shop/orders would be deleted, open: true}
- {delete: /apis/apiextensions.k8s.io/v1/customresourcedefinitions/caches.example.com, warns: Cache trial/pages would be deleted with it}
- {delete: '/api/v1/namespaces/shop/configmaps/stack?propagationPolicy=Foreground', refused: Database shop/orders would be deleted, open: true, harmless: true, waits: [webhook]}
- {delete: '/apis/apps/v1/namespaces/default/deployments/web?propagationPolicy=Foreground', refused: Pod default/ledger would be deleted, open: true, harmless: true}
- {delete: '/api/v1/namespaces/shop/configmaps/alone?propagationPolicy=Foreground', waits: [webhook]}
- {delete: /api/v1/namespaces/shop/configmaps/stack, waits: [webhook]}

# A warning never waits for the webhook.
- {patch: /apis/example.com/v1/namespaces/trial/caches/pages, body: {spec: {size: 2}}, warns: size is immutable}

# Coming under a policy, and kubectl's own annotation
- {patch: /apis/apps/v1/namespaces/default/deployments/large, body: &critical {metadata: {labels: {tier: critical}}}, refused: five are enough}
- {patch: /apis/apps/v1/namespaces/default/deployments/preview, body: *critical, waits: [webhook]}
- patch: &receipt /api/v1/namespaces/default/secrets/receipt
  body: {metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration: "{}"}}, data: {note: YQ==}}
  waits: [webhook]
- {patch: *receipt, body: {metadata: {annotations: {other: a}}}, refused: is immutable}
