# Model-written objects that leave out what the server defaults and spell out what it drops.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Pod
    metadata: {name: full, labels: {}, annotations: {a: ""}, creationTimestamp: null}
    spec: &pod
      hostNetwork: true
      hostPID: false
      serviceAccount: web
      nodeSelector: {}
      automountServiceAccountToken: false
      tolerations: [{key: a, operator: Exists, value: ""}]
      dnsConfig: {options: [{name: a, value: ""}]}
      securityContext: {runAsUser: 0, sysctls: [{name: kernel.shm_rmid_forced}]}
      initContainers:
        - {name: init, image: "example.com:5000/init", resources: {limits: {cpu: 0.5}}}
      containers:
        - name: app
          image: web:1
          args: []
          stdin: false
          env:
            - {name: A, value: ""}
            - {name: B, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: C, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}
            - {name: D, valueFrom: {secretKeyRef: {name: a, key: a, optional: false}}}
          ports: [{containerPort: 80, hostPort: 0}]
          resources: {limits: {memory: 1024Mi, cpu: "2000m"}, requests: {cpu: 1.5, ephemeral-storage: 1e3}}
          livenessProbe: {httpGet: {port: 80, httpHeaders: [{name: a}]}, initialDelaySeconds: 0, timeoutSeconds: 0}
          readinessProbe: {grpc: {port: 81}}
          lifecycle: {preStop: {httpGet: {port: http}}}
          securityContext: {privileged: false, capabilities: {add: []}}
          volumeMounts: [{name: a, mountPath: /a, readOnly: false, subPath: ""}]
      volumes:
        - {name: a}
        - {name: b, secret: {secretName: a}}
        - {name: c, configMap: {name: a}}
        - {name: d, hostPath: {path: /a}}
        - {name: e, emptyDir: {sizeLimit: 0.5Gi, medium: ""}}
        - {name: f, downwardAPI: {items: [{path: a, fieldRef: {fieldPath: metadata.name}}]}}
        - {name: g, projected: {sources: [{serviceAccountToken: {path: a}}]}}
        - {name: h, persistentVolumeClaim: {claimName: a, readOnly: false}}
        - name: i
          ephemeral: {volumeClaimTemplate: {spec: &claim {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}
  - {apiVersion: v1, kind: Pod, metadata: {name: modest}, spec: {containers: [{name: app, image: .example.com/web}]}}
  - apiVersion: v1
    kind: Pod
    metadata: {name: confined, annotations: {container.apparmor.security.beta.kubernetes.io/app: localhost/web}}
    spec: {containers: [{name: app, image: web, resources: {limits: {cpu: 1, memory: 1Gi}, requests: {memory: 1073741824}}}]}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: full}
    spec: {paused: false, replicas: 0, selector: &selector {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: *pod}}
    status: {replicas: 3}
  - apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: web}
    spec:
      selector: *selector
      template: &template {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: web}]}}
      volumeClaimTemplates: [{metadata: {name: data}, spec: *claim}]
  - {apiVersion: apps/v1, kind: DaemonSet, metadata: {name: web, annotations: {a: b}}, spec: {selector: *selector, template: *template}}
  - {apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: web}, spec: {selector: *selector, template: *template}}
  - {apiVersion: v1, kind: ReplicationController, metadata: {name: web}, spec: {template: *template}}
  - {apiVersion: v1, kind: PodTemplate, metadata: {name: web}, template: *template}
  - apiVersion: batch/v1
    kind: Job
    metadata: {name: web}
    spec: &job {template: {metadata: {labels: {app: web}}, spec: {restartPolicy: Never, containers: [{name: app, image: web}]}}}
  - {apiVersion: batch/v1, kind: CronJob, metadata: {name: web}, spec: {schedule: "@daily", jobTemplate: {spec: *job}}}
  - {apiVersion: v1, kind: Service, metadata: {name: plain}, spec: {ports: [{port: 80}]}}
  - {apiVersion: v1, kind: Service, metadata: {name: headless}, spec: {clusterIP: None}}
  - {apiVersion: v1, kind: Service, metadata: {name: alias}, spec: {type: ExternalName, externalName: example.com}}
  - {apiVersion: v1, kind: Service, metadata: {name: public}, spec: {type: LoadBalancer, sessionAffinity: ClientIP, ports: [{port: 80, targetPort: http}]}}
  - {apiVersion: v1, kind: Endpoints, metadata: {name: web}, subsets: [{addresses: [{ip: 192.0.2.1}], ports: [{port: 80}]}]}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {a: ""}, binaryData: {}}
  - {apiVersion: v1, kind: Namespace, metadata: {name: web}}
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: web}, automountServiceAccountToken: false}
  - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: web}, spec: {<<: *claim, storageClassName: "", dataSource: {kind: PersistentVolumeClaim, name: a}}}
  - {apiVersion: v1, kind: PersistentVolume, metadata: {name: web}, spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1000M}, hostPath: {path: /a}}}
  - {apiVersion: v1, kind: LimitRange, metadata: {name: web}, spec: {limits: [{type: Container, max: {cpu: 1}, min: {memory: 1Mi}}]}}
  - {apiVersion: v1, kind: ResourceQuota, metadata: {name: web}, spec: {hard: {pods: 10}}}
  - {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: web}, spec: {egress: [{ports: [{port: 53}]}]}}
  - {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web}, spec: {defaultBackend: {service: {name: a, port: {number: 80}}}}}
  - {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}, spec: {maxUnavailable: 0, selector: {}}}
  - {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: "a:b"}}
  - {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: web}, roleRef: {kind: Role, name: a}, subjects: [{kind: User, name: a}, {kind: ServiceAccount, name: a}]}
  - {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: web}, provisioner: a, parameters: {}}
  - {apiVersion: storage.k8s.io/v1, kind: CSIDriver, metadata: {name: web}}
  - {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: web}, globalDefault: false}
  - apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {name: web}
    spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, behavior: {scaleDown: {selectPolicy: Min}}}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingWebhookConfiguration
    metadata: {name: web}
    webhooks:
      - name: a.example.com
        sideEffects: None
        admissionReviewVersions: [v1]
        clientConfig: {service: {namespace: a, name: a}}
        rules: [{operations: [CREATE], apiGroups: [example.com], apiVersions: [v1], resources: [things]}]
