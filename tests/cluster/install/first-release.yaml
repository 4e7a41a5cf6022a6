# What holdfast 0.1.0 and its manager put in a cluster, less the certificates. It never changes.
apiVersion: v1
kind: Namespace
metadata:
  labels: {holdfast.dev/owner: holdfast-system, pod-security.kubernetes.io/enforce: restricted}
  name: holdfast-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  labels: {app.kubernetes.io/component: serve, app.kubernetes.io/name: holdfast, holdfast.dev/owner: holdfast-system}
  name: holdfast-serve
  namespace: holdfast-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  labels: {app.kubernetes.io/component: manager, app.kubernetes.io/name: holdfast, holdfast.dev/owner: holdfast-system}
  name: holdfast-manager
  namespace: holdfast-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels: {app.kubernetes.io/component: manager, app.kubernetes.io/name: holdfast, holdfast.dev/owner: holdfast-system}
  name: holdfast-manager
rules:
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingadmissionpolicies, validatingadmissionpolicybindings]
  verbs: [list, watch, delete]
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
  verbs: [list, watch]
- apiGroups: [admissionregistration.k8s.io]
  resourceNames: [holdfast, holdfast.probe]
  resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
  verbs: [delete]
- apiGroups: [events.k8s.io]
  resources: [events]
  verbs: [create, patch]
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
  verbs: [create]
- apiGroups: [admissionregistration.k8s.io]
  resourceNames: [holdfast, holdfast.probe]
  resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
  verbs: [get, update]
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingadmissionpolicies, validatingadmissionpolicybindings]
  verbs: [get, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels: {app.kubernetes.io/component: manager, app.kubernetes.io/name: holdfast, holdfast.dev/owner: holdfast-system}
  name: holdfast-manager
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: holdfast-manager}
subjects:
- {kind: ServiceAccount, name: holdfast-manager, namespace: holdfast-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels: {app.kubernetes.io/component: manager, app.kubernetes.io/name: holdfast, holdfast.dev/owner: holdfast-system}
  name: holdfast-manager
  namespace: holdfast-system
rules:
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resourceNames: [holdfast-manager]
  resources: [leases]
  verbs: [get, update]
- apiGroups: ['']
  resources: [secrets]
  verbs: [create]
- apiGroups: ['']
  resourceNames: [holdfast-tls]
  resources: [secrets]
  verbs: [get, list, watch, update]
- apiGroups: ['']
  resourceNames: [holdfast]
  resources: [services]
  verbs: [get, list, watch]
- apiGroups: [discovery.k8s.io]
  resources: [endpointslices]
  verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels: {app.kubernetes.io/component: manager, app.kubernetes.io/name: holdfast, holdfast.dev/owner: holdfast-system}
  name: holdfast-manager
  namespace: holdfast-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: holdfast-manager}
subjects:
- {kind: ServiceAccount, name: holdfast-manager, namespace: holdfast-system}
---
apiVersion: v1
data: {fieldpolicy-a.yaml: "apiVersion: holdfast.dev/v1alpha1\nkind: FieldPolicy\nmetadata:\n  name: a\nspec:\n  fields:\n  - change: Never\n    path: data.a\n  match:\n\
    \    group: \"\"\n    kind: ConfigMap\n    resource: configmaps\n", validatingadmissionpolicy-plain.yaml: "apiVersion: admissionregistration.k8s.io/v1\nkind:\
    \ ValidatingAdmissionPolicy\nmetadata:\n  name: plain\nspec:\n  matchConstraints:\n    resourceRules:\n    - apiGroups:\n      - \"\"\n      apiVersions:\n  \
    \    - v1\n      operations:\n      - CREATE\n      - UPDATE\n      resources:\n      - configmaps\n  validations:\n  - expression: \"!object.?data.?plain.hasValue()\"\
    \n    message: plain is forbidden\n", validatingadmissionpolicybinding-plain.yaml: "apiVersion: admissionregistration.k8s.io/v1\nkind: ValidatingAdmissionPolicyBinding\n\
    metadata:\n  name: plain\nspec:\n  policyName: plain\n  validationActions:\n  - Deny\n"}
kind: ConfigMap
metadata:
  labels: {holdfast.dev/owner: holdfast-system}
  name: holdfast-policies
  namespace: holdfast-system
---
apiVersion: v1
kind: Service
metadata:
  labels: {app.kubernetes.io/component: serve, app.kubernetes.io/name: holdfast, holdfast.dev/owner: holdfast-system}
  name: holdfast
  namespace: holdfast-system
spec:
  ports:
  - {name: https, port: 8443, targetPort: https}
  selector: {app.kubernetes.io/component: serve, app.kubernetes.io/name: holdfast}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  labels: {app.kubernetes.io/component: serve, app.kubernetes.io/name: holdfast, holdfast.dev/owner: holdfast-system}
  name: holdfast-serve
  namespace: holdfast-system
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/component: serve, app.kubernetes.io/name: holdfast}
  unhealthyPodEvictionPolicy: AlwaysAllow
---
apiVersion: apps/v1
kind: Deployment
metadata:
  labels: {app.kubernetes.io/component: serve, app.kubernetes.io/name: holdfast, holdfast.dev/owner: holdfast-system}
  name: holdfast-serve
  namespace: holdfast-system
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/component: serve, app.kubernetes.io/name: holdfast}
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
    type: RollingUpdate
  template:
    metadata:
      annotations: {holdfast.dev/policies-sha256: caae8d0de196683c418465b55677f9e1a03ee470051f59c70d1e98f15696c08d}
      labels: {app.kubernetes.io/component: serve, app.kubernetes.io/name: holdfast, holdfast.dev/owner: holdfast-system}
    spec:
      containers:
      - args: [serve, --beside-vaps, --listen, '0.0.0.0:8443', --tls-cert, /etc/holdfast/tls/tls.crt, --tls-key, /etc/holdfast/tls/tls.key, --ops-listen, '0.0.0.0:8080',
          --policies, /etc/holdfast/policies, --packs, none]
        image: holdfast:old
        livenessProbe:
          httpGet: {path: /healthz, port: ops}
          timeoutSeconds: 5
        name: serve
        ports:
        - {containerPort: 8443, name: https}
        - {containerPort: 8080, name: ops}
        readinessProbe:
          httpGet: {path: /readyz, port: ops}
          periodSeconds: 2
          timeoutSeconds: 2
        resources:
          limits: {memory: 512Mi}
          requests: {cpu: 20m, memory: 32Mi}
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop: [ALL]
          readOnlyRootFilesystem: true
        volumeMounts:
        - {mountPath: /etc/holdfast/tls, name: tls, readOnly: true}
        - {mountPath: /etc/holdfast/policies, name: policies, readOnly: true}
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      serviceAccountName: holdfast-serve
      topologySpreadConstraints:
      - labelSelector:
          matchLabels: {app.kubernetes.io/component: serve, app.kubernetes.io/name: holdfast}
        maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
      volumes:
      - name: tls
        secret:
          items:
          - {key: tls.crt, path: tls.crt}
          - {key: tls.key, path: tls.key}
          secretName: holdfast-tls
      - configMap: {name: holdfast-policies}
        name: policies
---
apiVersion: apps/v1
kind: Deployment
metadata:
  labels: {app.kubernetes.io/component: manager, app.kubernetes.io/name: holdfast, holdfast.dev/owner: holdfast-system}
  name: holdfast-manager
  namespace: holdfast-system
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/component: manager, app.kubernetes.io/name: holdfast}
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
    type: RollingUpdate
  template:
    metadata:
      annotations: {holdfast.dev/policies-sha256: caae8d0de196683c418465b55677f9e1a03ee470051f59c70d1e98f15696c08d}
      labels: {app.kubernetes.io/component: manager, app.kubernetes.io/name: holdfast, holdfast.dev/owner: holdfast-system}
    spec:
      containers:
      - args: [manager, --spare-control-plane, --namespace, holdfast-system, --enforce, both, --ops-listen, '0.0.0.0:8081', --policies, /etc/holdfast/policies, --packs,
          none]
        image: holdfast:old
        livenessProbe:
          httpGet: {path: /healthz, port: ops}
          timeoutSeconds: 5
        name: manager
        ports:
        - {containerPort: 8081, name: ops}
        readinessProbe:
          httpGet: {path: /readyz, port: ops}
          periodSeconds: 2
          timeoutSeconds: 2
        resources:
          limits: {memory: 512Mi}
          requests: {cpu: 20m, memory: 32Mi}
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop: [ALL]
          readOnlyRootFilesystem: true
        volumeMounts:
        - {mountPath: /etc/holdfast/policies, name: policies, readOnly: true}
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      serviceAccountName: holdfast-manager
      volumes:
      - configMap: {name: holdfast-policies}
        name: policies
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  labels: {holdfast.dev/owner: holdfast-system, holdfast.dev/version: 0.1.0}
  name: holdfast-a
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Exact
    namespaceSelector:
      matchExpressions:
      - key: kubernetes.io/metadata.name
        operator: NotIn
        values: [holdfast-system, kube-system]
    objectSelector: {}
    resourceRules:
    - apiGroups: ['']
      apiVersions: ['*']
      operations: [UPDATE]
      resources: [configmaps]
      scope: '*'
  validations:
  - {expression: variables.v4_passes, message: the write breaks FieldPolicy a; `holdfast check` lists how, messageExpression: 'variables.v4_passes ? "" : [variables.v11_shown.map(f,
      string(f[3] + (f[1] == null ? "" : " (" + (f[0] == null ? "got " + f[2] : (f[0] == "" ? "" : f[0] + " ") + "was " + f[1] + ", now " + f[2]) + ")") + f[4]) +
      "; ").join("")]

      .map(m, m.substring(0, size(m) - 2).replace("\n", " ").replace("\r", " "))

      .map(m, size(m) > 4900 ? m.substring(0, 4900) + "..." : m)

      .map(m, size(bytes(m)) > 5000 ? m.substring(0, 1200) + "..." : m)[0]', reason: Invalid}
  variables:
  - {expression: '[dyn(oldObject), dyn(object)].map(v, type(v) == map && "data" in v ? v["data"] : dyn(null))', name: v0_data}
  - {expression: 'variables.v0_data.map(v, type(v) == map && "a" in v ? v["a"] : dyn(null))', name: v1_a}
  - {expression: "dyn([variables.v1_a].map(both, [both[0]].map(oldSelf, [both[1]].map(self, \n!(oldObject != null) || oldSelf == self ? [] :\n[[oldSelf, self].map(v0,\
      \ type(v0) == map || type(v0) == list ? [dyn(v0.transformMap(k, v1, type(v1) == map || type(v1) == list ? [dyn(v1.transformMap(k, v2, type(v2) == map || type(v2)\
      \ == list ? [dyn(v2.transformMap(k, v3, type(v3) == map || type(v3) == list ? [dyn(v3.transformMap(k, v4, type(v4) == map || type(v4) == list ? [dyn(v4.transformMap(k,\
      \ v5, v5))].map(m, type(v4) == list ? dyn(v4.transformList(i, x, m[i])) : dyn(m.transformMap(k, x, x != null, x)))[0] : v4))].map(m, type(v3) == list ? dyn(v3.transformList(i,\
      \ x, m[i])) : dyn(m.transformMap(k, x, x != null, x)))[0] : v3))].map(m, type(v2) == list ? dyn(v2.transformList(i, x, m[i])) : dyn(m.transformMap(k, x, x !=\
      \ null, x)))[0] : v2))].map(m, type(v1) == list ? dyn(v1.transformList(i, x, m[i])) : dyn(m.transformMap(k, x, x != null, x)))[0] : v1))].map(m, type(v0) ==\
      \ list ? dyn(v0.transformList(i, x, m[i])) : dyn(m.transformMap(k, x, x != null, x)))[0] : v0)].map(both, [both[0]].map(was, [both[1]].map(now, \nwas != now\n\
      ? [[dyn(\"\"), dyn(was), dyn(now), dyn(\"data.a\" + \": \" + (\"a is immutable\")), dyn(\"\")]] : [])[0])[0])[0])[0])[0])[0])", name: v2_aFindings}
  - {expression: 'oldObject != null && variables.v0_data[0] == variables.v0_data[1]', name: v3_dataUnchanged}
  - {expression: (variables.v3_dataUnchanged || size(variables.v2_aFindings) == 0), name: v4_passes}
  - {expression: 'dyn(variables.v2_aFindings.map(f, type(f[1]) == type(f[2]) && (type(f[1]) == map || type(f[1]) == list && size(f[1]) == size(f[2])) ? [f[1].transformList(k,
      x, f[2][?k] != optional.of(x), dyn(k)) + (type(f[1]) == map ? f[2].filter(k, !(k in f[1])) : [])].map(ks, size(ks) == 1 ? dyn([dyn(string(f[0]) + (type(f[1])
      == map ? "." + string(ks[0]) : "[" + string(ks[0]) + "]")), f[1][?ks[0]].orValue(dyn(null)), f[2][?ks[0]].orValue(dyn(null)), f[3], f[4]]) : f)[0] : f))', name: v5_narrowed}
  - {expression: 'dyn(variables.v5_narrowed.map(f, type(f[1]) == type(f[2]) && (type(f[1]) == map || type(f[1]) == list && size(f[1]) == size(f[2])) ? [f[1].transformList(k,
      x, f[2][?k] != optional.of(x), dyn(k)) + (type(f[1]) == map ? f[2].filter(k, !(k in f[1])) : [])].map(ks, size(ks) == 1 ? dyn([dyn(string(f[0]) + (type(f[1])
      == map ? "." + string(ks[0]) : "[" + string(ks[0]) + "]")), f[1][?ks[0]].orValue(dyn(null)), f[2][?ks[0]].orValue(dyn(null)), f[3], f[4]]) : f)[0] : f))', name: v6_narrowed}
  - {expression: 'dyn(variables.v6_narrowed.map(f, type(f[1]) == type(f[2]) && (type(f[1]) == map || type(f[1]) == list && size(f[1]) == size(f[2])) ? [f[1].transformList(k,
      x, f[2][?k] != optional.of(x), dyn(k)) + (type(f[1]) == map ? f[2].filter(k, !(k in f[1])) : [])].map(ks, size(ks) == 1 ? dyn([dyn(string(f[0]) + (type(f[1])
      == map ? "." + string(ks[0]) : "[" + string(ks[0]) + "]")), f[1][?ks[0]].orValue(dyn(null)), f[2][?ks[0]].orValue(dyn(null)), f[3], f[4]]) : f)[0] : f))', name: v7_narrowed}
  - {expression: 'dyn(variables.v7_narrowed.map(f, type(f[1]) == type(f[2]) && (type(f[1]) == map || type(f[1]) == list && size(f[1]) == size(f[2])) ? [f[1].transformList(k,
      x, f[2][?k] != optional.of(x), dyn(k)) + (type(f[1]) == map ? f[2].filter(k, !(k in f[1])) : [])].map(ks, size(ks) == 1 ? dyn([dyn(string(f[0]) + (type(f[1])
      == map ? "." + string(ks[0]) : "[" + string(ks[0]) + "]")), f[1][?ks[0]].orValue(dyn(null)), f[2][?ks[0]].orValue(dyn(null)), f[3], f[4]]) : f)[0] : f))', name: v8_narrowed}
  - {expression: 'dyn(variables.v8_narrowed.map(f, type(f[1]) == type(f[2]) && (type(f[1]) == map || type(f[1]) == list && size(f[1]) == size(f[2])) ? [f[1].transformList(k,
      x, f[2][?k] != optional.of(x), dyn(k)) + (type(f[1]) == map ? f[2].filter(k, !(k in f[1])) : [])].map(ks, size(ks) == 1 ? dyn([dyn(string(f[0]) + (type(f[1])
      == map ? "." + string(ks[0]) : "[" + string(ks[0]) + "]")), f[1][?ks[0]].orValue(dyn(null)), f[2][?ks[0]].orValue(dyn(null)), f[3], f[4]]) : f)[0] : f))', name: v9_narrowed}
  - {expression: 'dyn(variables.v9_narrowed.map(f, type(f[1]) == type(f[2]) && (type(f[1]) == map || type(f[1]) == list && size(f[1]) == size(f[2])) ? [f[1].transformList(k,
      x, f[2][?k] != optional.of(x), dyn(k)) + (type(f[1]) == map ? f[2].filter(k, !(k in f[1])) : [])].map(ks, size(ks) == 1 ? dyn([dyn(string(f[0]) + (type(f[1])
      == map ? "." + string(ks[0]) : "[" + string(ks[0]) + "]")), f[1][?ks[0]].orValue(dyn(null)), f[2][?ks[0]].orValue(dyn(null)), f[3], f[4]]) : f)[0] : f))', name: v10_narrowed}
  - {expression: 'dyn(variables.v10_narrowed.map(f, f[1] == null && f[2] == null ? f : dyn([oldObject == null || f[1] == f[2] ? dyn(null) : f[0]] + [[f[1], f[2]],
      [f[2], f[1]]].map(p, type(p[0]) == map && type(p[1]) == map && p[0] != p[1] ? dyn(p[0].transformMap(k, x, p[1][?k] != optional.of(x), x)) : p[0]).map(v, dyn(v
      == null ? "unset" : [type(v) == string ? string(v) : "%s".format([v])].map(s, size(s) > 80 ? s.substring(0, 80) + "..." : s).map(s, type(v) == string ? strings.quote(s)
      : s)[0])) + [f[3], f[4]])))', name: v11_shown}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  labels: {holdfast.dev/owner: holdfast-system, holdfast.dev/version: 0.1.0}
  name: plain
spec:
  failurePolicy: Fail
  matchConditions:
  - {expression: '!(request.resource.group in ["", "admissionregistration.k8s.io", "apiextensions.k8s.io", "apiregistration.k8s.io", "apps", "authentication.k8s.io",
      "authorization.k8s.io", "autoscaling", "batch", "certificates.k8s.io", "coordination.k8s.io", "discovery.k8s.io", "events.k8s.io", "flowcontrol.apiserver.k8s.io",
      "internal.apiserver.k8s.io", "networking.k8s.io", "node.k8s.io", "policy", "rbac.authorization.k8s.io", "resource.k8s.io", "scheduling.k8s.io", "storage.k8s.io",
      "storagemigration.k8s.io"] && (request.resource.resource == "namespaces" ? request.?name : request.?namespace).orValue("") in ["holdfast-system", "kube-system"])',
    name: holdfast.dev/spare-the-control-plane}
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
    - apiGroups: ['']
      apiVersions: [v1]
      operations: [CREATE, UPDATE]
      resources: [configmaps]
      scope: '*'
  validations:
  - {expression: '!object.?data.?plain.hasValue()', message: plain is forbidden}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  labels: {holdfast.dev/owner: holdfast-system, holdfast.dev/version: 0.1.0}
  name: holdfast-a
spec:
  policyName: holdfast-a
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  labels: {holdfast.dev/owner: holdfast-system, holdfast.dev/version: 0.1.0}
  name: plain
spec:
  policyName: plain
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  annotations: {admissions.enforcer/disabled: 'true'}
  labels: {holdfast.dev/owner: holdfast-system, holdfast.dev/version: 0.1.0}
  name: holdfast
webhooks:
- admissionReviewVersions: [v1]
  clientConfig:
    service: {name: holdfast, namespace: holdfast-system, path: /validate/beside-vaps, port: 8443}
  failurePolicy: Ignore
  matchPolicy: Exact
  name: validate.holdfast.dev
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values: [holdfast-system, kube-system]
  objectSelector: {}
  rules:
  - apiGroups: ['']
    apiVersions: ['*']
    operations: [UPDATE]
    resources: [configmaps]
    scope: '*'
  sideEffects: None
  timeoutSeconds: 10
