# Valid objects of every built-in kind, rich in rare fields. Model-written.
apiVersion: v1
kind: Pod
metadata:
  name: everything
  labels: {app: shop, track: stable}
  annotations:
    controller.kubernetes.io/pod-deletion-cost: "-5"
    container.apparmor.security.beta.kubernetes.io/main: runtime/default
    seccomp.security.alpha.kubernetes.io/pod: localhost/profiles/audit.json
  finalizers: [example.com/drain]
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: shop, uid: 5f2b7c9e-0000-4000-8000-000000000001, controller: true, blockOwnerDeletion: true}]
spec:
  serviceAccountName: shop
  automountServiceAccountToken: false
  activeDeadlineSeconds: 600
  terminationGracePeriodSeconds: 45
  restartPolicy: OnFailure
  hostname: shop-0
  subdomain: shops
  setHostnameAsFQDN: false
  shareProcessNamespace: true
  os: {name: linux}
  imagePullSecrets: [{name: registry}]
  hostAliases: [{ip: 192.0.2.7, hostnames: [db.internal]}, {ip: "2001:db8::7", hostnames: [cache]}]
  dnsPolicy: None
  dnsConfig: {nameservers: [192.0.2.53], searches: [svc.example.com., _tcp.example.com], options: [{name: ndots, value: "2"}]}
  readinessGates: [{conditionType: example.com/ready}]
  resourceClaims: [{name: gpu, resourceClaimTemplateName: gpus}, {name: nic, resourceClaimName: nic}]
  securityContext:
    runAsUser: 1000
    runAsGroup: 1000
    runAsNonRoot: true
    fsGroup: 2000
    fsGroupChangePolicy: OnRootMismatch
    supplementalGroups: [3000]
    supplementalGroupsPolicy: Strict
    seLinuxChangePolicy: Recursive
    seLinuxOptions: {level: "s0:c1", role: r, type: t, user: u}
    seccompProfile: {type: Localhost, localhostProfile: profiles/audit.json}
    sysctls: [{name: net.core.somaxconn, value: "1024"}, {name: kernel.shm_rmid_forced, value: "1"}]
  initContainers:
    - {name: migrate, image: "migrate:2", command: [migrate], volumeMounts: [{name: scratch, mountPath: /tmp}]}
    - name: proxy
      image: "proxy:1"
      restartPolicy: Always
      ports: [{name: admin, containerPort: 9901, hostPort: 9901}]
      startupProbe: {grpc: {port: 9901, service: health}, failureThreshold: 30, terminationGracePeriodSeconds: 5}
      lifecycle: {preStop: {sleep: {seconds: 10}}}
  containers:
    - name: main
      image: "shop:1.4"
      imagePullPolicy: Never
      workingDir: /srv
      args: [serve]
      stdin: true
      tty: true
      terminationMessagePolicy: FallbackToLogsOnError
      ports: [{name: http, containerPort: 8080, hostPort: 8080, hostIP: 192.0.2.1}, {name: dns, containerPort: 53, protocol: UDP}]
      env:
        - {name: MODE, value: live}
        - {name: NODE, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: spec.nodeName}}}
        - {name: APP, valueFrom: {fieldRef: {fieldPath: "metadata.labels['app']"}}}
        - {name: MEMORY, valueFrom: {resourceFieldRef: {containerName: main, resource: limits.memory, divisor: 1Mi}}}
        - {name: COLOR, valueFrom: {configMapKeyRef: {name: settings, key: color, optional: true}}}
        - {name: TOKEN, valueFrom: {secretKeyRef: {name: tokens, key: api.token}}}
      envFrom: [{prefix: CFG_, configMapRef: {name: settings}}, {secretRef: {name: tokens, optional: true}}]
      resources:
        requests: {cpu: 100m, memory: 64Mi, ephemeral-storage: 1Gi, example.com/fpga: "1"}
        limits: {cpu: "1", memory: 128Mi, hugepages-2Mi: 8Mi, example.com/fpga: "1"}
        claims: [{name: gpu, request: big}, {name: nic}]
      resizePolicy: [{resourceName: cpu, restartPolicy: NotRequired}, {resourceName: memory, restartPolicy: RestartContainer}]
      livenessProbe: {httpGet: {path: /live, port: http, scheme: HTTPS, host: localhost, httpHeaders: [{name: X-Probe, value: live}]}, initialDelaySeconds: 3, periodSeconds: 5, timeoutSeconds: 2}
      readinessProbe: {tcpSocket: {port: 8080, host: localhost}, successThreshold: 2}
      startupProbe: {exec: {command: [test, -f, /ready]}}
      lifecycle: {postStart: {exec: {command: [warm]}}, preStop: {httpGet: {path: /drain, port: 8080}}}
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        privileged: false
        procMount: Default
        runAsUser: 1001
        runAsGroup: 1001
        capabilities: {add: [NET_BIND_SERVICE], drop: [ALL]}
        appArmorProfile: {type: RuntimeDefault}
        seccompProfile: {type: RuntimeDefault}
      volumeMounts:
        - {name: scratch, mountPath: /tmp, subPath: main, mountPropagation: HostToContainer}
        - {name: tokens, mountPath: /run/tokens, readOnly: true, recursiveReadOnly: IfPossible}
        - {name: logs, mountPath: /var/log, subPathExpr: $(NODE)}
      volumeDevices: [{name: disk, devicePath: /dev/xvda}]
  volumes:
    - {name: scratch, emptyDir: {medium: Memory, sizeLimit: 64Mi}}
    - {name: logs, hostPath: {path: /var/log/shop, type: DirectoryOrCreate}}
    - {name: disk, persistentVolumeClaim: {claimName: disk, readOnly: true}}
    - name: tokens
      projected:
        defaultMode: 288
        sources:
          - serviceAccountToken: {audience: vault, expirationSeconds: 7200, path: token}
          - configMap: {name: settings, optional: true, items: [{key: color, path: config/color, mode: 256}]}
          - secret: {name: tokens, items: [{key: api.token, path: api}]}
          - downwardAPI: {items: [{path: labels, fieldRef: {fieldPath: metadata.labels}}]}
---
apiVersion: v1
kind: Pod
metadata: {name: placed, labels: {app: shop, version: v2}}
spec:
  restartPolicy: Never
  schedulerName: batch
  schedulingGates: [{name: example.com/quota}, {name: approval}]
  nodeSelector: {kubernetes.io/os: linux}
  resources: {requests: {cpu: 500m}, limits: {cpu: "2", memory: 1Gi}}
  tolerations:
    - {key: dedicated, operator: Equal, value: shop, effect: NoSchedule}
    - {key: maintenance, operator: Exists, effect: NoExecute, tolerationSeconds: 60}
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
          - matchExpressions: [{key: zone, operator: In, values: [a, b]}, {key: cores, operator: Gt, values: ["4"]}]
            matchFields: [{key: metadata.name, operator: NotIn, values: [node-1]}]
      preferredDuringSchedulingIgnoredDuringExecution: [{weight: 10, preference: {matchExpressions: [{key: ssd, operator: Exists}]}}]
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - {topologyKey: zone, namespaces: [cache], labelSelector: {matchLabels: {app: cache}}, matchLabelKeys: [version]}
      preferredDuringSchedulingIgnoredDuringExecution:
        - {weight: 1, podAffinityTerm: {topologyKey: rack, labelSelector: {}, namespaceSelector: {matchLabels: {team: shop}}}}
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - {topologyKey: kubernetes.io/hostname, labelSelector: {matchExpressions: [{key: tenant, operator: Exists}]}, mismatchLabelKeys: [app]}
      preferredDuringSchedulingIgnoredDuringExecution: [{weight: 100, podAffinityTerm: {topologyKey: zone, labelSelector: {matchLabels: {app: shop}}}}]
  topologySpreadConstraints:
    - {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, minDomains: 2, nodeAffinityPolicy: Honor, nodeTaintsPolicy: Ignore, labelSelector: {matchLabels: {app: shop}}, matchLabelKeys: [version]}
    - {maxSkew: 2, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {app: shop}}}
  initContainers: [{name: fetch, image: "fetch:1", resources: {requests: {cpu: 300m}}}]
  containers: [{name: main, image: "shop:2", resources: {requests: {cpu: 200m}, limits: {memory: 512Mi}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: windows}
spec:
  os: {name: windows}
  hostNetwork: true
  nodeName: node-1
  securityContext: {windowsOptions: {hostProcess: true, runAsUserName: 'NT AUTHORITY\SYSTEM', gmsaCredentialSpecName: shop}}
  containers:
    - {name: main, image: "agent:1", ports: [{containerPort: 9100}], securityContext: {windowsOptions: {hostProcess: true, gmsaCredentialSpec: "{}"}}}
---
apiVersion: v1
kind: PodTemplate
metadata: {name: network-disks}
template:
  spec:
    containers: [{name: main, image: "shop:1"}]
    volumes:
      - {name: nfs, nfs: {server: nfs.example.com, path: /exports, readOnly: true}}
      - {name: iscsi, iscsi: {targetPortal: "192.0.2.9:3260", portals: ["192.0.2.10:3260"], iqn: "iqn.2020-01.com.example:disk", lun: 1, initiatorName: eui.0123456789abcdef, chapAuthSession: true, secretRef: {name: chap}}}
      - {name: fc, fc: {targetWWNs: ["500a0982991b8dc5"], lun: 2, fsType: ext4}}
      - {name: rbd, rbd: {monitors: ["192.0.2.11:6789"], image: disk, secretRef: {name: ceph}}}
      - {name: cephfs, cephfs: {monitors: ["192.0.2.11:6789"], path: /, user: admin}}
      - {name: gluster, glusterfs: {endpoints: gluster, path: shop}}
      - {name: quobyte, quobyte: {registry: "a.example.com:7861,b.example.com:7861", volume: shop, tenant: main}}
      - {name: flocker, flocker: {datasetName: shop}}
      - {name: flex, flexVolume: {driver: example.com/lvm, options: {size: 1G}, secretRef: {name: lvm}}}
      - {name: storageos, storageos: {volumeName: shop, volumeNamespace: main, secretRef: {name: storageos}}}
      - {name: scaleio, scaleIO: {gateway: "https://gateway", system: main, volumeName: shop, secretRef: {name: scaleio}}}
      - {name: portworx, portworxVolume: {volumeID: shop}}
---
apiVersion: v1
kind: ReplicationController
metadata: {name: cloud-disks}
spec:
  replicas: 2
  minReadySeconds: 5
  selector: {app: disks}
  template:
    metadata: {labels: {app: disks, tier: data}}
    spec:
      containers: [{name: main, image: "shop:1"}]
      volumes:
        - {name: ebs, awsElasticBlockStore: {volumeID: vol-1, partition: 1}}
        - {name: gce, gcePersistentDisk: {pdName: shop, partition: 2}}
        - {name: azure-disk, azureDisk: {diskName: shop, diskURI: /subscriptions/1/disks/shop, kind: Managed, cachingMode: None}}
        - {name: azure-file, azureFile: {secretName: azure, shareName: shop}}
        - {name: cinder, cinder: {volumeID: shop, secretRef: {name: cinder}}}
        - {name: vsphere, vsphereVolume: {volumePath: "[store] shop.vmdk"}}
        - {name: photon, photonPersistentDisk: {pdID: shop}}
        - {name: git, gitRepo: {repository: "https://example.com/shop.git", directory: src, revision: main}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: shop, labels: {app: shop}}
spec:
  replicas: 3
  minReadySeconds: 10
  progressDeadlineSeconds: 120
  revisionHistoryLimit: 2
  paused: true
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 0, maxUnavailable: 30%}}
  selector: {matchLabels: {app: shop}, matchExpressions: [{key: tier, operator: NotIn, values: [data]}]}
  template:
    metadata: {labels: {app: shop, version: v2}, annotations: {example.com/checksum: abc}}
    spec:
      priorityClassName: important
      preemptionPolicy: Never
      runtimeClassName: sandbox
      overhead: {cpu: 10m, memory: 16Mi}
      hostUsers: false
      serviceAccount: shop
      securityContext: {appArmorProfile: {type: Localhost, localhostProfile: shop}}
      affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {matchLabels: {app: shop}}, matchLabelKeys: [version]}]}}
      topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: shop}}, matchLabelKeys: [version]}]
      containers:
        - name: main
          image: "shop:2"
          securityContext: {procMount: Unmasked}
          resources: {requests: {cpu: 100m}, limits: {memory: 1Gi}}
          volumeMounts: [{name: settings, mountPath: /etc/shop}, {name: cache, mountPath: /cache}]
      volumes:
        - {name: settings, configMap: {name: settings, defaultMode: 292, items: [{key: color, path: color}]}}
        - {name: tls, secret: {secretName: tls, defaultMode: 256, optional: true, items: [{key: tls.crt, path: certs/tls.crt, mode: 292}]}}
        - {name: about, downwardAPI: {defaultMode: 292, items: [{path: cpu, mode: 256, resourceFieldRef: {containerName: main, resource: requests.cpu, divisor: 1m}}]}}
        - {name: vault, csi: {driver: secrets-store.csi.k8s.io, readOnly: true, volumeAttributes: {class: vault}, nodePublishSecretRef: {name: vault}}}
        - name: cache
          ephemeral:
            volumeClaimTemplate:
              metadata: {labels: {use: cache}}
              spec: {accessModes: [ReadWriteOncePod], storageClassName: fast, resources: {requests: {storage: 1Gi}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: gated}
spec:
  strategy: {type: Recreate}
  selector: {matchLabels: {app: gated}}
  template:
    metadata: {labels: {app: gated}}
    spec:
      containers:
        - {name: main, image: "shop:2", lifecycle: {preStop: {sleep: {seconds: 0}}}, volumeMounts: [{name: model, mountPath: /model}]}
      volumes:
        - {name: model, image: {reference: "model:1", pullPolicy: IfNotPresent}}
        - {name: roots, projected: {sources: [{clusterTrustBundle: {signerName: example.com/ca, labelSelector: {}, path: ca.pem}}]}}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: shop-1}
spec:
  replicas: 1
  minReadySeconds: 1
  selector: {matchExpressions: [{key: app, operator: In, values: [shop, store]}]}
  template: {metadata: {labels: {app: shop}}, spec: {containers: [{name: main, image: shop}]}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  serviceName: db
  replicas: 3
  minReadySeconds: 3
  revisionHistoryLimit: 4
  podManagementPolicy: Parallel
  ordinals: {start: 1}
  updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 1}}
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete, whenScaled: Retain}
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      containers: [{name: db, image: "db:16", ports: [{name: sql, containerPort: 5432}], volumeMounts: [{name: data, mountPath: /data}]}]
      volumes: [{name: tmp, emptyDir: {}}]
  volumeClaimTemplates:
    - metadata: {name: data, labels: {app: db}}
      spec: {accessModes: [ReadWriteOnce], storageClassName: fast, resources: {requests: {storage: 10Gi}}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  minReadySeconds: 2
  revisionHistoryLimit: 1
  updateStrategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 10%, maxUnavailable: 0}}
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      hostNetwork: true
      hostPID: true
      hostIPC: true
      dnsPolicy: ClusterFirstWithHostNet
      tolerations: [{operator: Exists}]
      containers:
        - name: agent
          image: "agent:1"
          ports: [{containerPort: 9100, hostPort: 9100}]
          securityContext: {privileged: true}
          volumeMounts: [{name: root, mountPath: /host, mountPropagation: Bidirectional}]
      volumes: [{name: root, hostPath: {path: /}}]
---
apiVersion: apps/v1
kind: ControllerRevision
metadata: {name: db-1}
revision: 1
data: {spec: {replicas: 3}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: shards}
spec:
  completionMode: Indexed
  completions: 10
  parallelism: 3
  backoffLimit: 20
  backoffLimitPerIndex: 2
  maxFailedIndexes: 5
  activeDeadlineSeconds: 900
  ttlSecondsAfterFinished: 60
  managedBy: example.com/queue
  podReplacementPolicy: Failed
  successPolicy: {rules: [{succeededIndexes: "0,2-4", succeededCount: 2}]}
  podFailurePolicy:
    rules:
      - {action: FailIndex, onExitCodes: {containerName: main, operator: In, values: [1, 42]}}
      - {action: Ignore, onPodConditions: [{type: DisruptionTarget, status: "True"}]}
  template: {spec: {restartPolicy: Never, containers: [{name: main, image: "shard:1"}]}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: by-hand}
spec:
  suspend: true
  manualSelector: true
  selector: {matchLabels: {run: by-hand}}
  template:
    metadata: {labels: {run: by-hand}}
    spec: {restartPolicy: OnFailure, nodeSelector: {pool: batch}, containers: [{name: main, image: "task:1", resources: {limits: {cpu: "1"}}}]}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: nightly}
spec:
  schedule: "*/15 1-4 * JAN,jul mon-fri"
  timeZone: Europe/Berlin
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 300
  successfulJobsHistoryLimit: 1
  failedJobsHistoryLimit: 2
  suspend: true
  jobTemplate:
    metadata: {labels: {app: nightly}}
    spec: {backoffLimit: 1, template: {spec: {restartPolicy: OnFailure, containers: [{name: main, image: "report:1"}]}}}
---
apiVersion: v1
kind: Service
metadata: {name: edge, annotations: {service.kubernetes.io/topology-mode: Auto}}
spec:
  type: LoadBalancer
  selector: {app: shop}
  loadBalancerClass: example.com/metal
  loadBalancerIP: 192.0.2.80
  loadBalancerSourceRanges: [192.0.2.0/24]
  allocateLoadBalancerNodePorts: false
  externalTrafficPolicy: Local
  internalTrafficPolicy: Local
  trafficDistribution: PreferClose
  sessionAffinity: ClientIP
  sessionAffinityConfig: {clientIP: {timeoutSeconds: 600}}
  ports: [{name: https, port: 443, targetPort: https, appProtocol: kubernetes.io/h2c}, {name: quic, port: 444, protocol: UDP, targetPort: 8443}]
---
apiVersion: v1
kind: Service
metadata: {name: on-nodes}
spec: {type: NodePort, selector: {app: shop}, ipFamilyPolicy: PreferDualStack, externalIPs: [192.0.2.81], ports: [{port: 80, nodePort: 30999}]}
---
apiVersion: v1
kind: Service
metadata: {name: fixed}
spec: {clusterIP: 10.96.7.7, clusterIPs: [10.96.7.7], ipFamilies: [IPv4], ipFamilyPolicy: SingleStack, ports: [{port: 53, protocol: UDP}]}
---
apiVersion: v1
kind: Service
metadata: {name: headless}
spec: {clusterIP: None, publishNotReadyAddresses: true, selector: {app: db}}
---
apiVersion: v1
kind: Service
metadata: {name: elsewhere}
spec: {type: ExternalName, externalName: db.example.com.}
---
apiVersion: v1
kind: Endpoints
metadata: {name: fixed}
subsets:
  - addresses: [{ip: 192.0.2.20, hostname: one, nodeName: node-1, targetRef: {kind: Pod, name: one, namespace: default}}]
    notReadyAddresses: [{ip: "2001:db8::21"}]
    ports: [{name: dns, port: 53, protocol: UDP, appProtocol: dns}, {name: metrics, port: 9153}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: fixed-1, labels: {kubernetes.io/service-name: fixed}}
addressType: IPv4
ports: [{name: dns, port: 53, protocol: UDP, appProtocol: dns}, {port: 9153}]
endpoints:
  - {addresses: [192.0.2.20], hostname: one, nodeName: node-1, zone: a, conditions: {ready: true, serving: true}, hints: {forZones: [{name: a}], forNodes: [{name: node-1}]}}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: fixed-2}
addressType: IPv6
endpoints: [{addresses: ["2001:db8::20"], deprecatedTopology: {rack: a}}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: shop, annotations: {kubernetes.io/ingress.class: edge}}
spec:
  ingressClassName: edge
  defaultBackend: {resource: {apiGroup: example.com, kind: Bucket, name: errors}}
  tls: [{hosts: [shop.example.com, "*.example.com"], secretName: tls}]
  rules:
    - host: shop.example.com
      http:
        paths:
          - {path: /api, pathType: Prefix, backend: {service: {name: api, port: {name: http}}}}
          - {pathType: ImplementationSpecific, backend: {service: {name: shop, port: {number: 80}}}}
    - {host: "*.example.com", http: {paths: [{path: /, pathType: Exact, backend: {service: {name: shop, port: {number: 80}}}}]}}
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: edge}
spec: {controller: example.com/edge, parameters: {apiGroup: example.com, kind: Settings, name: edge, scope: Namespace, namespace: edge}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: shop}
spec:
  podSelector: {matchLabels: {app: shop}}
  policyTypes: [Ingress, Egress]
  ingress:
    - from: [{ipBlock: {cidr: 10.0.0.0/8, except: [10.1.0.0/16]}}, {namespaceSelector: {matchLabels: {team: shop}}, podSelector: {}}]
      ports: [{port: http}, {protocol: UDP, port: 5000, endPort: 5010}]
  egress: [{to: [{ipBlock: {cidr: "2001:db8::/32"}}], ports: [{protocol: SCTP}]}]
---
apiVersion: networking.k8s.io/v1
kind: IPAddress
metadata: {name: 192.0.2.90}
spec: {parentRef: {group: example.com, resource: gateways, namespace: edge, name: main}}
---
apiVersion: networking.k8s.io/v1
kind: ServiceCIDR
metadata: {name: more}
spec: {cidrs: [10.200.0.0/24]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
immutable: false
data: {color: blue, app.properties: "a=b"}
binaryData: {logo.png: aGk=}
---
apiVersion: v1
kind: Secret
metadata: {name: registry}
type: kubernetes.io/dockerconfigjson
stringData: {.dockerconfigjson: '{"auths": {}}'}
---
apiVersion: v1
kind: Secret
metadata: {name: login}
type: kubernetes.io/basic-auth
immutable: true
data: {username: amFuZQ==}
---
apiVersion: v1
kind: Secret
metadata: {name: deploy-key}
type: kubernetes.io/ssh-auth
data: {ssh-privatekey: bm90IGEga2V5}
---
apiVersion: v1
kind: Secret
metadata: {name: tls}
type: kubernetes.io/tls
data: {tls.crt: "", tls.key: ""}
---
apiVersion: v1
kind: Secret
metadata: {name: robot, annotations: {kubernetes.io/service-account.name: shop}}
type: kubernetes.io/service-account-token
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: shop}
automountServiceAccountToken: false
secrets: [{name: robot, namespace: default, kind: Secret}]
imagePullSecrets: [{name: registry}]
---
apiVersion: v1
kind: Namespace
metadata: {name: shop}
spec: {finalizers: [example.com/archive]}
---
apiVersion: v1
kind: Node
metadata: {name: node-1}
spec:
  podCIDR: 10.244.0.0/24
  podCIDRs: [10.244.0.0/24, "fd00:1::/64"]
  providerID: "metal://1"
  unschedulable: true
  taints: [{key: dedicated, value: shop, effect: NoSchedule}, {key: maintenance, effect: NoExecute, timeAdded: "2030-01-01T00:00:00Z"}]
---
apiVersion: v1
kind: LimitRange
metadata: {name: bounds}
spec:
  limits:
    - {type: Container, min: {cpu: 10m}, max: {cpu: "4", memory: 4Gi}, default: {cpu: "1"}, defaultRequest: {cpu: 100m}, maxLimitRequestRatio: {cpu: "10"}}
    - {type: Pod, max: {cpu: "8"}}
    - {type: PersistentVolumeClaim, min: {storage: 1Mi}}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: batch}
spec:
  hard: {pods: "10", requests.cpu: "4", limits.cpu: "8", count/jobs.batch: "5"}
  scopes: [Terminating]
  scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [batch]}, {scopeName: NotBestEffort, operator: Exists}]}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: restored}
spec:
  accessModes: [ReadWriteOnce, ReadOnlyMany]
  volumeMode: Block
  volumeName: csi
  storageClassName: fast
  volumeAttributesClassName: gold
  selector: {matchLabels: {tier: gold}}
  resources: {requests: {storage: 5Gi}, limits: {storage: 10Gi}}
  dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: nightly}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: filled}
spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}, dataSourceRef: {apiGroup: example.com, kind: Seed, name: demo}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: csi}
spec:
  capacity: {storage: 5Gi}
  accessModes: [ReadWriteOnce]
  volumeMode: Block
  storageClassName: fast
  volumeAttributesClassName: gold
  persistentVolumeReclaimPolicy: Delete
  mountOptions: [noatime]
  claimRef: {namespace: default, name: restored}
  csi:
    driver: disks.example.com
    volumeHandle: disk-1
    volumeAttributes: {zone: a}
    controllerPublishSecretRef: {name: disks, namespace: storage}
    controllerExpandSecretRef: {name: disks, namespace: storage}
    nodeStageSecretRef: {name: disks, namespace: storage}
    nodePublishSecretRef: {name: disks, namespace: storage}
    nodeExpandSecretRef: {name: disks, namespace: storage}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: local}
spec:
  capacity: {storage: 1Ti}
  accessModes: [ReadWriteOnce]
  local: {path: /mnt/ssd, fsType: xfs}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [node-1]}]}]}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: iscsi}, spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce],
  iscsi: {targetPortal: "192.0.2.9:3260", iqn: naa.0123456789abcdef0123456789abcdef, lun: 0, initiatorName: "iqn.2020-01.com.example:node", chapAuthDiscovery: true, secretRef: {name: chap, namespace: storage}}}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: cinder}, spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce],
  cinder: {volumeID: shop, secretRef: {name: cinder, namespace: storage}}}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: gluster}, spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce],
  glusterfs: {endpoints: gluster, endpointsNamespace: storage, path: shop}}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: azure}, spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce],
  azureFile: {secretName: azure, secretNamespace: storage, shareName: shop}}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: storageos}, spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce],
  storageos: {volumeName: shop, secretRef: {name: storageos, namespace: storage}}}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: flex}, spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce],
  flexVolume: {driver: example.com/lvm, options: {example.com/size: 1G}}}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: scaleio}, spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce],
  scaleIO: {gateway: "https://gateway", system: main, volumeName: shop, secretRef: {name: scaleio}}}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: rbd}, spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce],
  rbd: {monitors: ["192.0.2.11:6789"], image: disk}}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: cephfs}, spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce],
  cephfs: {monitors: ["192.0.2.11:6789"]}}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: fc}, spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce],
  fc: {wwids: ["3600508b400105e21"]}}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: host}, spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce],
  hostPath: {path: /srv}, persistentVolumeReclaimPolicy: Recycle}}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: fast}
provisioner: disks.example.com
parameters: {type: ssd}
reclaimPolicy: Retain
volumeBindingMode: WaitForFirstConsumer
allowVolumeExpansion: true
mountOptions: [discard]
allowedTopologies: [{matchLabelExpressions: [{key: zone, values: [a, b]}]}]
---
apiVersion: storage.k8s.io/v1
kind: VolumeAttributesClass
metadata: {name: gold}
driverName: disks.example.com
parameters: {iops: "5000"}
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: disks.example.com}
spec: {attachRequired: false, podInfoOnMount: true, fsGroupPolicy: File, requiresRepublish: true, seLinuxMount: true, volumeLifecycleModes: [Persistent, Ephemeral], tokenRequests: [{audience: disks, expirationSeconds: 3600}]}
---
apiVersion: storage.k8s.io/v1
kind: CSINode
metadata: {name: node-1}
spec: {drivers: [{name: disks.example.com, nodeID: i-1, topologyKeys: [example.com/zone], allocatable: {count: 16}}]}
---
apiVersion: storage.k8s.io/v1
kind: CSIStorageCapacity
metadata: {name: fast-a}
storageClassName: fast
capacity: 1Ti
maximumVolumeSize: 100Gi
nodeTopology: {matchLabels: {zone: a}}
---
apiVersion: storage.k8s.io/v1
kind: VolumeAttachment
metadata: {name: by-name}
spec: {attacher: disks.example.com, nodeName: node-1, source: {persistentVolumeName: csi}}
---
apiVersion: storage.k8s.io/v1
kind: VolumeAttachment
metadata: {name: inline}
spec: {attacher: disks.example.com, nodeName: node-1, source: {inlineVolumeSpec: {accessModes: [ReadWriteOnce], csi: {driver: disks.example.com, volumeHandle: disk-2}}}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: shop}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: shop}
  minReplicas: 2
  maxReplicas: 20
  metrics:
    - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}}
    - {type: ContainerResource, containerResource: {name: memory, container: main, target: {type: AverageValue, averageValue: 500Mi}}}
    - {type: Pods, pods: {metric: {name: requests, selector: {matchLabels: {verb: get}}}, target: {type: AverageValue, averageValue: 1k}}}
    - {type: Object, object: {describedObject: {apiVersion: v1, kind: Service, name: edge}, metric: {name: hits}, target: {type: Value, value: 2k}}}
    - {type: External, external: {metric: {name: queue}, target: {type: AverageValue, averageValue: "30"}}}
  behavior:
    scaleUp: {stabilizationWindowSeconds: 30, selectPolicy: Min, policies: [{type: Pods, value: 2, periodSeconds: 60}]}
    scaleDown: {selectPolicy: Disabled}
---
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: {name: disks}
spec: {scaleTargetRef: {apiVersion: v1, kind: ReplicationController, name: cloud-disks}, minReplicas: 1, maxReplicas: 4, targetCPUUtilizationPercentage: 50}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: shop}
spec: {minAvailable: 50%, unhealthyPodEvictionPolicy: AlwaysAllow, selector: {matchLabels: {app: shop}}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: db}
spec: {maxUnavailable: 1, selector: {}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: "shop:reader"}
rules: [{apiGroups: [""], resources: [configmaps], resourceNames: [settings], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: monitor}
aggregationRule: {clusterRoleSelectors: [{matchLabels: {example.com/monitor: "true"}}]}
rules: [{nonResourceURLs: [/metrics], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: readers}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "shop:reader"}
subjects: [{kind: ServiceAccount, name: shop}, {kind: User, name: jane@example.com}, {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "team:shop"}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: monitors}
roleRef: {kind: ClusterRole, name: monitor}
subjects: [{kind: ServiceAccount, name: agent, namespace: monitoring}]
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: important}
value: 1000
description: For the shop.
preemptionPolicy: Never
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: sandbox}
handler: runsc
overhead: {podFixed: {cpu: 10m, memory: 16Mi}}
scheduling: {nodeSelector: {sandbox: "true"}, tolerations: [{key: sandbox, operator: Exists, effect: NoSchedule}]}
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: leader}
spec: {holderIdentity: one, leaseDurationSeconds: 15, leaseTransitions: 2, renewTime: "2030-01-01T00:00:00.000000Z"}
---
apiVersion: certificates.k8s.io/v1
kind: CertificateSigningRequest
metadata: {name: jane}
spec:
  signerName: example.com/people
  expirationSeconds: 3600
  usages: [client auth, digital signature]
  request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlISk1IRUNBUUF3RHpFTk1Bc0dBMVVFQXd3RWFtRnVaVEJaTUJNR0J5cUdTTTQ5QWdFR0NDcUdTTTQ5QXdFSApBMElBQktqZDRjOHNBYW5hSExjdkhscklPSmVqWno3WHIyZk9lZG5RS1o5REUzTnhOaUpUa1BsVFpucWlrYnBUCmhZVzdwT1prK0g5WExrY2pia3VCeVdVa242R2dBREFLQmdncWhrak9QUVFEQWdOSUFEQkZBaUIxbEJSSWxjS2oKS0JidnhIN21lQmVZNFRUOHlYVHdlblhCb0V3azBwTG5xZ0loQUpyYW8xRnZ4Nm82Vlcxa2t2MFkydVhjZjBpeAowM0pCd3Q3TTZ3dG1jTVNNCi0tLS0tRU5EIENFUlRJRklDQVRFIFJFUVVFU1QtLS0tLQo=
---
apiVersion: v1
kind: Event
metadata: {name: shop.1}
involvedObject: {kind: Pod, name: everything, namespace: default}
reason: Pulled
message: Pulled the image.
type: Normal
count: 2
source: {component: kubelet}
---
apiVersion: events.k8s.io/v1
kind: Event
metadata: {name: shop.2}
eventTime: "2030-01-01T00:00:00.000000Z"
regarding: {kind: Pod, name: everything, namespace: default}
reportingController: example.com/shop
reportingInstance: shop-0
action: Restock
reason: Empty
note: The shelf was empty.
type: Warning
series: {count: 2, lastObservedTime: "2030-01-01T00:01:00.000000Z"}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1beta1.metrics.example.com}
spec: {group: metrics.example.com, version: v1beta1, groupPriorityMinimum: 100, versionPriority: 10, caBundle: aGk=, service: {namespace: monitoring, name: metrics, port: 8443}}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: shop}
spec:
  matchingPrecedence: 500
  priorityLevelConfiguration: {name: shop}
  distinguisherMethod: {type: ByUser}
  rules:
    - subjects: [{kind: ServiceAccount, serviceAccount: {namespace: shop, name: "*"}}, {kind: User, user: {name: jane}}, {kind: Group, group: {name: shop}}]
      resourceRules: [{verbs: [get, list], apiGroups: ["*"], resources: [pods], namespaces: [shop], clusterScope: false}]
      nonResourceRules: [{verbs: ["*"], nonResourceURLs: [/healthz/*]}]
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata: {name: shop}
spec:
  type: Limited
  limited: {nominalConcurrencyShares: 10, lendablePercent: 20, borrowingLimitPercent: 50, limitResponse: {type: Queue, queuing: {queues: 16, handSize: 4, queueLengthLimit: 25}}}
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: gpu.example.com}
spec:
  selectors: [{cel: {expression: 'device.driver == "gpu.example.com"'}}]
  config: [{opaque: {driver: gpu.example.com, parameters: {sharing: none}}}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata: {name: nic}
spec:
  devices:
    requests:
      - {name: nic, exactly: {deviceClassName: nic.example.com, allocationMode: ExactCount, count: 2, tolerations: [{key: slow, operator: Exists, effect: NoSchedule}]}}
      - name: gpu
        firstAvailable:
          - {name: big, deviceClassName: gpu.example.com, selectors: [{cel: {expression: 'device.capacity["gpu.example.com"].memory.isGreaterThan(quantity("40Gi"))'}}]}
          - {name: small, deviceClassName: gpu.example.com, allocationMode: All}
    constraints: [{requests: [nic, gpu/big], matchAttribute: example.com/numa}]
    config: [{requests: [gpu], opaque: {driver: gpu.example.com, parameters: {sharing: time}}}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: gpus}
spec:
  metadata: {labels: {app: shop}}
  spec: {devices: {requests: [{name: big, exactly: {deviceClassName: gpu.example.com, selectors: [{cel: {expression: 'device.attributes["gpu.example.com"].model == "a"'}}]}}]}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: node-1-gpus}
spec:
  driver: gpu.example.com
  nodeName: node-1
  pool: {name: node-1/gpus, generation: 1, resourceSliceCount: 1}
  devices:
    - {name: gpu-0, attributes: {model: {string: a}, example.com/numa: {int: 0}, firmware: {version: 1.2.3}, shared: {bool: false}}, capacity: {memory: {value: 80Gi}}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: rack-nics}
spec:
  driver: nic.example.com
  nodeSelector: {nodeSelectorTerms: [{matchExpressions: [{key: rack, operator: In, values: [a]}]}]}
  pool: {name: rack-a, generation: 0, resourceSliceCount: 2}
