# What k8s-openapi's types don't tell: how the API server writes each one out, and its fixed defaults.
# Recorded from kube-apiserver 1.34.3, by sending every field empty and then absent.
#
# The server leaves out "", [] and {} (a map, not a struct), and it keeps 0 and false, except:
#   keepsZero   fields whose empty value stays
#   omitsZero   fields whose 0 or false goes
# defaults      values of absent fields; `{}` is a struct that is always there, and is filled in turn
# mergeKeys     the key by which `kubectl apply` pairs a list's items, where items have computed defaults

APIServiceSpec: {omitsZero: [insecureSkipTLSVerify]}
AWSElasticBlockStoreVolumeSource: {omitsZero: [partition, readOnly]}
AppArmorProfile: {keepsZero: [localhostProfile]}
AzureDiskVolumeSource: {defaults: {cachingMode: ReadWrite, fsType: ext4, kind: Shared, readOnly: false}}
AzureFilePersistentVolumeSource: {omitsZero: [readOnly]}
AzureFileVolumeSource: {omitsZero: [readOnly]}
CSIDriverSpec:
  defaults:
    attachRequired: true
    fsGroupPolicy: ReadWriteOnceWithFSType
    podInfoOnMount: false
    requiresRepublish: false
    seLinuxMount: false
    storageCapacity: false
    volumeLifecycleModes: [Persistent]
CSIPersistentVolumeSource: {omitsZero: [readOnly]}
CSIVolumeSource: {keepsZero: [fsType]}
CephFSPersistentVolumeSource: {omitsZero: [readOnly]}
CephFSVolumeSource: {omitsZero: [readOnly]}
CinderPersistentVolumeSource: {omitsZero: [readOnly]}
CinderVolumeSource: {omitsZero: [readOnly]}
ClusterRole: {keepsZero: [rules], defaults: {rules: null}}
ClusterTrustBundleProjection: {keepsZero: [name, signerName]}
ConfigMapVolumeSource: {defaults: {defaultMode: 420}}
Container:
  keepsZero: [restartPolicy]
  omitsZero: [stdin, stdinOnce, tty]
  defaults: {resources: {}, terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File}
  mergeKeys: {ports: containerPort}
ContainerPort: {omitsZero: [hostPort], defaults: {protocol: TCP}}
CronJobSpec:
  keepsZero: [timeZone]
  defaults:
    concurrencyPolicy: Allow
    failedJobsHistoryLimit: 1
    successfulJobsHistoryLimit: 3
    suspend: false
    jobTemplate: {}
CustomResourceColumnDefinition: {omitsZero: [priority]}
CustomResourceDefinitionSpec: {omitsZero: [preserveUnknownFields], defaults: {conversion: {strategy: None}}}
CustomResourceDefinitionVersion:
  keepsZero: [deprecationWarning]
  omitsZero: [deprecated]
  defaults: {served: false, storage: false}
CustomResourceSubresourceScale: {keepsZero: [labelSelectorPath]}
DaemonSetSpec: {omitsZero: [minReadySeconds], defaults: {updateStrategy: {}, revisionHistoryLimit: 10, template: {}}}
DaemonSetStatus:
  defaults: {currentNumberScheduled: 0, desiredNumberScheduled: 0, numberMisscheduled: 0, numberReady: 0}
DaemonSetUpdateStrategy: {defaults: {type: RollingUpdate}}
DeploymentSpec:
  omitsZero: [minReadySeconds, paused]
  defaults: {strategy: {}, progressDeadlineSeconds: 600, replicas: 1, revisionHistoryLimit: 10, template: {}}
DeploymentStrategy: {defaults: {type: RollingUpdate}}
Device: {keepsZero: [nodeName]}
DeviceClassSpec: {keepsZero: [extendedResourceName]}
DeviceConstraint: {keepsZero: [distinctAttribute, matchAttribute]}
DeviceSubRequest: {omitsZero: [count], defaults: {allocationMode: ExactCount}}
DeviceToleration: {defaults: {operator: Equal}}
DownwardAPIVolumeSource: {defaults: {defaultMode: 420}}
Endpoint: {keepsZero: [hostname, nodeName, zone], defaults: {conditions: {}}}
EndpointAddress: {keepsZero: [nodeName]}
EndpointPort: {keepsZero: [appProtocol], defaults: {protocol: TCP}}
EphemeralContainer:
  keepsZero: [restartPolicy]
  omitsZero: [stdin, stdinOnce, tty]
  defaults: {resources: {}, terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File}
Event: {omitsZero: [count, deprecatedCount]}
ExactDeviceRequest: {omitsZero: [count], defaults: {allocationMode: ExactCount}}
ExemptPriorityLevelConfiguration: {defaults: {lendablePercent: 0, nominalConcurrencyShares: 0}}
FCVolumeSource: {omitsZero: [readOnly]}
FileKeySelector: {defaults: {optional: false}}
FlexPersistentVolumeSource: {omitsZero: [readOnly]}
FlexVolumeSource: {omitsZero: [readOnly]}
FlowSchemaSpec: {omitsZero: [matchingPrecedence], defaults: {matchingPrecedence: 1000}}
GCEPersistentDiskVolumeSource: {omitsZero: [partition, readOnly]}
GRPCAction: {defaults: {service: ""}}
GlusterfsPersistentVolumeSource: {keepsZero: [endpointsNamespace], omitsZero: [readOnly]}
GlusterfsVolumeSource: {omitsZero: [readOnly]}
HTTPGetAction: {defaults: {path: /, scheme: HTTP}}
HTTPHeader: {defaults: {value: ""}}
HorizontalPodAutoscalerSpec: {defaults: {minReplicas: 1}}
HostPathVolumeSource: {defaults: {type: ""}}
ISCSIPersistentVolumeSource:
  keepsZero: [initiatorName]
  omitsZero: [chapAuthDiscovery, chapAuthSession, readOnly]
  defaults: {iscsiInterface: default}
ISCSIVolumeSource:
  keepsZero: [initiatorName]
  omitsZero: [chapAuthDiscovery, chapAuthSession, readOnly]
  defaults: {iscsiInterface: default}
IngressClassParametersReference: {keepsZero: [apiGroup, namespace], defaults: {scope: Cluster}}
IngressServiceBackend: {defaults: {port: {}}}
IngressSpec: {keepsZero: [ingressClassName]}
IngressStatus: {defaults: {loadBalancer: {}}}
JSONSchemaProps:
  keepsZero: [x-kubernetes-list-type, x-kubernetes-map-type, $ref]
  omitsZero: [exclusiveMaximum, exclusiveMinimum, nullable, uniqueItems, x-kubernetes-embedded-resource, x-kubernetes-int-or-string]
JobSpec: {keepsZero: [managedBy], defaults: {template: {}}}
JobTemplateSpec: {defaults: {metadata: {}, spec: {}}}
LeaseSpec: {keepsZero: [holderIdentity, preferredHolder, strategy]}
Lifecycle: {keepsZero: [stopSignal]}
LimitedPriorityLevelConfiguration: {defaults: {limitResponse: {}, lendablePercent: 0, nominalConcurrencyShares: 30}}
LocalVolumeSource: {keepsZero: [fsType]}
MatchResources: {defaults: {matchPolicy: Equivalent, namespaceSelector: {}, objectSelector: {}}}
MutatingWebhook:
  defaults:
    failurePolicy: Fail
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    timeoutSeconds: 10
    reinvocationPolicy: Never
NFSVolumeSource: {omitsZero: [readOnly]}
NamedRuleWithOperations: {defaults: {scope: "*"}}
NamespaceStatus: {defaults: {phase: Active}}
NetworkPolicyPort: {defaults: {protocol: TCP}}
NetworkPolicySpec: {defaults: {podSelector: {}}}
NodeSpec: {omitsZero: [unschedulable]}
ObjectFieldSelector: {defaults: {apiVersion: v1}}
ObjectMeta: {omitsZero: [generation]}
PersistentVolumeClaim: {defaults: {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {}, spec: {}, status: {}}}
PersistentVolumeClaimSpec:
  keepsZero: [storageClassName, volumeAttributesClassName]
  defaults: {resources: {}, volumeMode: Filesystem}
PersistentVolumeClaimStatus: {defaults: {phase: Pending}}
PersistentVolumeClaimTemplate: {defaults: {metadata: {}, spec: {}}}
PersistentVolumeClaimVolumeSource: {omitsZero: [readOnly]}
PersistentVolumeSpec: {keepsZero: [volumeAttributesClassName]}
PersistentVolumeStatus: {defaults: {phase: Pending}}
PodAffinityTerm: {defaults: {topologyKey: ""}}
PodDNSConfigOption: {keepsZero: [value]}
PodDisruptionBudgetSpec: {keepsZero: [unhealthyPodEvictionPolicy]}
PodDisruptionBudgetStatus: {defaults: {currentHealthy: 0, desiredHealthy: 0, disruptionsAllowed: 0, expectedPods: 0}}
PodFailurePolicyOnExitCodesRequirement: {keepsZero: [containerName]}
PodFailurePolicyOnPodConditionsPattern: {defaults: {status: "True"}}
PodResourceClaim: {keepsZero: [resourceClaimName, resourceClaimTemplateName]}
PodSecurityContext: {keepsZero: [fsGroupChangePolicy, seLinuxChangePolicy, supplementalGroupsPolicy]}
PodSpec:
  keepsZero: [hostnameOverride, runtimeClassName]
  omitsZero: [hostIPC, hostNetwork, hostPID]
  defaults:
    dnsPolicy: ClusterFirst
    restartPolicy: Always
    schedulerName: default-scheduler
    terminationGracePeriodSeconds: 30
    securityContext: {}
  mergeKeys: {containers: name, initContainers: name, volumes: name}
PodTemplateSpec: {defaults: {metadata: {}, spec: {}}}
PortworxVolumeSource: {omitsZero: [readOnly]}
PriorityClass: {omitsZero: [globalDefault], defaults: {preemptionPolicy: PreemptLowerPriority, value: 0}}
Probe:
  omitsZero: [initialDelaySeconds, failureThreshold, periodSeconds, successThreshold, timeoutSeconds]
  defaults: {failureThreshold: 3, periodSeconds: 10, successThreshold: 1, timeoutSeconds: 1}
ProjectedVolumeSource: {defaults: {defaultMode: 420, sources: null}}
QueuingConfiguration:
  omitsZero: [handSize, queueLengthLimit, queues]
  defaults: {handSize: 8, queueLengthLimit: 50, queues: 64}
QuobyteVolumeSource: {omitsZero: [readOnly]}
RBDPersistentVolumeSource: {omitsZero: [readOnly], defaults: {keyring: /etc/ceph/keyring, pool: rbd, user: admin}}
RBDVolumeSource: {omitsZero: [readOnly], defaults: {keyring: /etc/ceph/keyring, pool: rbd, user: admin}}
ReplicaSetSpec: {omitsZero: [minReadySeconds], defaults: {template: {}, replicas: 1}}
ReplicaSetStatus: {defaults: {replicas: 0}}
ReplicationControllerSpec: {omitsZero: [minReadySeconds], defaults: {replicas: 1}}
ReplicationControllerStatus: {defaults: {replicas: 0}}
ResourceClaimSpec: {defaults: {devices: {}}}
ResourceClaimTemplateSpec: {defaults: {metadata: {}, spec: {}}}
ResourceFieldSelector: {defaults: {divisor: "0"}}
ResourcePolicyRule: {omitsZero: [clusterScope]}
ResourceSliceSpec: {keepsZero: [nodeName]}
Role: {keepsZero: [rules], defaults: {rules: null}}
RoleRef: {defaults: {apiGroup: rbac.authorization.k8s.io}}
RollingUpdateDaemonSet: {defaults: {maxSurge: 0, maxUnavailable: 1}}
RollingUpdateDeployment: {defaults: {maxSurge: "25%", maxUnavailable: "25%"}}
RuleWithOperations: {defaults: {scope: "*"}}
ScaleIOPersistentVolumeSource:
  omitsZero: [readOnly, sslEnabled]
  defaults: {fsType: xfs, storageMode: ThinProvisioned}
ScaleIOVolumeSource: {omitsZero: [readOnly, sslEnabled], defaults: {fsType: xfs, storageMode: ThinProvisioned}}
SeccompProfile: {keepsZero: [localhostProfile]}
Secret: {defaults: {type: Opaque}}
SecretVolumeSource: {defaults: {defaultMode: 420}}
SecurityContext: {keepsZero: [procMount]}
ServiceAccountTokenProjection: {defaults: {expirationSeconds: 3600}}
ServiceBackendPort: {omitsZero: [number]}
ServicePort: {keepsZero: [appProtocol], omitsZero: [nodePort, targetPort], defaults: {protocol: TCP}}
ServiceReference: {keepsZero: [path], defaults: {port: 443}}
ServiceSpec:
  keepsZero: [ipFamilyPolicy, loadBalancerClass, trafficDistribution]
  omitsZero: [healthCheckNodePort, publishNotReadyAddresses]
  defaults: {sessionAffinity: None, type: ClusterIP}
  mergeKeys: {ports: port}
ServiceStatus: {defaults: {loadBalancer: {}}}
StatefulSetOrdinals: {defaults: {start: 0}}
StatefulSetPersistentVolumeClaimRetentionPolicy: {defaults: {whenDeleted: Retain, whenScaled: Retain}}
StatefulSetSpec:
  omitsZero: [minReadySeconds]
  defaults:
    updateStrategy: {}
    podManagementPolicy: OrderedReady
    replicas: 1
    revisionHistoryLimit: 10
    serviceName: ""
    template: {}
    persistentVolumeClaimRetentionPolicy: {}
StatefulSetStatus: {defaults: {replicas: 0, availableReplicas: 0}}
StorageClass: {defaults: {reclaimPolicy: Delete, volumeBindingMode: Immediate}}
StorageOSPersistentVolumeSource: {omitsZero: [readOnly]}
StorageOSVolumeSource: {omitsZero: [readOnly]}
SuccessPolicyRule: {keepsZero: [succeededIndexes]}
Sysctl: {defaults: {value: ""}}
TopologySpreadConstraint: {keepsZero: [nodeAffinityPolicy, nodeTaintsPolicy]}
TypedLocalObjectReference: {keepsZero: [apiGroup], defaults: {apiGroup: null}}
TypedObjectReference: {keepsZero: [namespace, apiGroup], defaults: {apiGroup: null}}
ValidatingAdmissionPolicySpec: {defaults: {failurePolicy: Fail}}
ValidatingWebhook:
  defaults:
    failurePolicy: Fail
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    timeoutSeconds: 10
ValidationRule: {keepsZero: [reason]}
VolumeAttachmentSource: {keepsZero: [persistentVolumeName]}
VolumeMount: {keepsZero: [mountPropagation, recursiveReadOnly], omitsZero: [readOnly]}
WebhookClientConfig: {keepsZero: [url]}
WindowsSecurityContextOptions: {keepsZero: [gmsaCredentialSpec, gmsaCredentialSpecName, runAsUserName]}
