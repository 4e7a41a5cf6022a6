apiVersion: v1
kind: Namespace
metadata:
  labels:
    holdfast.dev/owner: holdfast-system
    pod-security.kubernetes.io/enforce: restricted
  name: holdfast-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  labels:
    app.kubernetes.io/component: serve
    app.kubernetes.io/name: holdfast
    holdfast.dev/owner: holdfast-system
  name: holdfast-serve
  namespace: holdfast-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/component: serve
    app.kubernetes.io/name: holdfast
    holdfast.dev/owner: holdfast-system
  name: holdfast-serve
rules:
- apiGroups:
  - clusters.openmcp.cloud
  resources:
  - clusters
  verbs:
  - list
  - watch
- apiGroups:
  - clusters.openmcp.cloud
  resources:
  - clusterprofiles
  verbs:
  - list
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/component: serve
    app.kubernetes.io/name: holdfast
    holdfast.dev/owner: holdfast-system
  name: holdfast-serve
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: holdfast-serve
subjects:
- kind: ServiceAccount
  name: holdfast-serve
  namespace: holdfast-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/component: serve
    app.kubernetes.io/name: holdfast
    holdfast.dev/owner: holdfast-system
  name: holdfast-serve
  namespace: openmcp-system
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  verbs:
  - list
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/component: serve
    app.kubernetes.io/name: holdfast
    holdfast.dev/owner: holdfast-system
  name: holdfast-serve
  namespace: openmcp-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: holdfast-serve
subjects:
- kind: ServiceAccount
  name: holdfast-serve
  namespace: holdfast-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  labels:
    app.kubernetes.io/component: manager
    app.kubernetes.io/name: holdfast
    holdfast.dev/owner: holdfast-system
  name: holdfast-manager
  namespace: holdfast-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/component: manager
    app.kubernetes.io/name: holdfast
    holdfast.dev/owner: holdfast-system
  name: holdfast-manager
rules:
- apiGroups:
  - admissionregistration.k8s.io
  resources:
  - validatingadmissionpolicies
  - validatingadmissionpolicybindings
  verbs:
  - list
  - watch
  - delete
- apiGroups:
  - admissionregistration.k8s.io
  resources:
  - mutatingwebhookconfigurations
  - validatingwebhookconfigurations
  verbs:
  - list
  - watch
- apiGroups:
  - admissionregistration.k8s.io
  resourceNames:
  - holdfast
  - holdfast.probe
  resources:
  - mutatingwebhookconfigurations
  - validatingwebhookconfigurations
  verbs:
  - delete
- apiGroups:
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
  - patch
- apiGroups:
  - admissionregistration.k8s.io
  resources:
  - mutatingwebhookconfigurations
  - validatingwebhookconfigurations
  verbs:
  - create
- apiGroups:
  - admissionregistration.k8s.io
  resourceNames:
  - holdfast
  - holdfast.probe
  resources:
  - mutatingwebhookconfigurations
  - validatingwebhookconfigurations
  verbs:
  - get
  - update
- apiGroups:
  - admissionregistration.k8s.io
  resources:
  - validatingadmissionpolicies
  - validatingadmissionpolicybindings
  verbs:
  - get
  - create
  - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/component: manager
    app.kubernetes.io/name: holdfast
    holdfast.dev/owner: holdfast-system
  name: holdfast-manager
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: holdfast-manager
subjects:
- kind: ServiceAccount
  name: holdfast-manager
  namespace: holdfast-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/component: manager
    app.kubernetes.io/name: holdfast
    holdfast.dev/owner: holdfast-system
  name: holdfast-manager
  namespace: holdfast-system
rules:
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - create
- apiGroups:
  - coordination.k8s.io
  resourceNames:
  - holdfast-manager
  resources:
  - leases
  verbs:
  - get
  - update
- apiGroups:
  - ""
  resources:
  - secrets
  verbs:
  - create
- apiGroups:
  - ""
  resourceNames:
  - holdfast-tls
  resources:
  - secrets
  verbs:
  - get
  - list
  - watch
  - update
- apiGroups:
  - ""
  resourceNames:
  - holdfast
  resources:
  - services
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - discovery.k8s.io
  resources:
  - endpointslices
  verbs:
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/component: manager
    app.kubernetes.io/name: holdfast
    holdfast.dev/owner: holdfast-system
  name: holdfast-manager
  namespace: holdfast-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: holdfast-manager
subjects:
- kind: ServiceAccount
  name: holdfast-manager
  namespace: holdfast-system
---
apiVersion: v1
kind: ConfigMap
metadata:
  labels:
    holdfast.dev/owner: holdfast-system
  name: holdfast-policies
  namespace: holdfast-system
---
apiVersion: v1
kind: Service
metadata:
  labels:
    app.kubernetes.io/component: serve
    app.kubernetes.io/name: holdfast
    holdfast.dev/owner: holdfast-system
  name: holdfast
  namespace: holdfast-system
spec:
  ports:
  - name: https
    port: 8443
    targetPort: https
  selector:
    app.kubernetes.io/component: serve
    app.kubernetes.io/name: holdfast
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  labels:
    app.kubernetes.io/component: serve
    app.kubernetes.io/name: holdfast
    holdfast.dev/owner: holdfast-system
  name: holdfast-serve
  namespace: holdfast-system
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/component: serve
      app.kubernetes.io/name: holdfast
  unhealthyPodEvictionPolicy: AlwaysAllow
---
apiVersion: apps/v1
kind: Deployment
metadata:
  labels:
    app.kubernetes.io/component: serve
    app.kubernetes.io/name: holdfast
    holdfast.dev/owner: holdfast-system
  name: holdfast-serve
  namespace: holdfast-system
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/component: serve
      app.kubernetes.io/name: holdfast
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
    type: RollingUpdate
  template:
    metadata:
      labels:
        app.kubernetes.io/component: serve
        app.kubernetes.io/name: holdfast
        holdfast.dev/owner: holdfast-system
    spec:
      containers:
      - args:
        - serve
        - --beside-vaps
        - --listen
        - 0.0.0.0:8443
        - --tls-cert
        - /etc/holdfast/tls/tls.crt
        - --tls-key
        - /etc/holdfast/tls/tls.key
        - --ops-listen
        - 0.0.0.0:8080
        - --policies
        - /etc/holdfast/policies
        - --packs
        - openmcp
        image: holdfast:0.1.0
        livenessProbe:
          httpGet:
            path: /healthz
            port: ops
          timeoutSeconds: 5
        name: serve
        ports:
        - containerPort: 8443
          name: https
        - containerPort: 8080
          name: ops
        readinessProbe:
          httpGet:
            path: /readyz
            port: ops
          periodSeconds: 2
          timeoutSeconds: 2
        resources:
          limits:
            memory: 512Mi
          requests:
            cpu: 20m
            memory: 32Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        volumeMounts:
        - mountPath: /etc/holdfast/tls
          name: tls
          readOnly: true
        - mountPath: /etc/holdfast/policies
          name: policies
          readOnly: true
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: holdfast-serve
      topologySpreadConstraints:
      - labelSelector:
          matchLabels:
            app.kubernetes.io/component: serve
            app.kubernetes.io/name: holdfast
        maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
      volumes:
      - name: tls
        secret:
          items:
          - key: tls.crt
            path: tls.crt
          - key: tls.key
            path: tls.key
          secretName: holdfast-tls
      - configMap:
          name: holdfast-policies
        name: policies
---
apiVersion: apps/v1
kind: Deployment
metadata:
  labels:
    app.kubernetes.io/component: manager
    app.kubernetes.io/name: holdfast
    holdfast.dev/owner: holdfast-system
  name: holdfast-manager
  namespace: holdfast-system
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/component: manager
      app.kubernetes.io/name: holdfast
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
    type: RollingUpdate
  template:
    metadata:
      labels:
        app.kubernetes.io/component: manager
        app.kubernetes.io/name: holdfast
        holdfast.dev/owner: holdfast-system
    spec:
      containers:
      - args:
        - manager
        - --spare-control-plane
        - --namespace
        - holdfast-system
        - --enforce
        - both
        - --ops-listen
        - 0.0.0.0:8081
        - --policies
        - /etc/holdfast/policies
        - --packs
        - openmcp
        image: holdfast:0.1.0
        livenessProbe:
          httpGet:
            path: /healthz
            port: ops
          timeoutSeconds: 5
        name: manager
        ports:
        - containerPort: 8081
          name: ops
        readinessProbe:
          httpGet:
            path: /readyz
            port: ops
          periodSeconds: 2
          timeoutSeconds: 2
        resources:
          limits:
            memory: 512Mi
          requests:
            cpu: 20m
            memory: 32Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        volumeMounts:
        - mountPath: /etc/holdfast/policies
          name: policies
          readOnly: true
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: holdfast-manager
      volumes:
      - configMap:
          name: holdfast-policies
        name: policies
