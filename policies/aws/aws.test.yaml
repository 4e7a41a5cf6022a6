# Model-written cases. Run them with `holdfast test policies/aws`.
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata: {name: provider-clusters}
spec:
  base:
    apiVersion: cluster.k8s.io/v1alpha1
    kind: Cluster
    metadata: {name: one, namespace: default}
    spec: {providerSpec: {value: {apiVersion: awsprovider/v1alpha1, region: eu-west-1}}}
  cases:
    - name: a managed VPC gets its CIDR
      new: {}
      verdict: Allowed
      admitted: {spec: {providerSpec: {value: {networkSpec: {vpc: {cidrBlock: 10.0.0.0/16}}}}}}
    - name: a provided VPC gets none
      new: {spec: {providerSpec: {value: {networkSpec: {vpc: {id: vpc-1}}}}}}
      verdict: Allowed
      admitted: {spec: {providerSpec: {value: {networkSpec: {vpc: {cidrBlock: null}}}}}}
    - name: a malformed CIDR
      new: {spec: {providerSpec: {value: {networkSpec: {vpc: {cidrBlock: 10.0.0.0/33}}}}}}
      verdict: Denied
      message: must be a CIDR
    - name: the region is fixed
      old: {}
      new: {spec: {providerSpec: {value: {region: us-east-1}}}}
      verdict: Denied
      message: region is immutable
    - name: a cluster can't leave the policy
      old: {}
      new: {spec: {providerSpec: {value: {apiVersion: other/v1}}}}
      verdict: Denied
      message: apiVersion is immutable
    - name: the controller fills in what Go wrote as empty
      old: {spec: {providerSpec: {value: {networkSpec: {vpc: {id: ""}}, caKeyPair: {cert: "", key: ""}}}}}
      new: {spec: {providerSpec: {value: {networkSpec: {vpc: {id: vpc-1}}, caKeyPair: {cert: YQ==, key: Yg==}}}}}
      verdict: Allowed
    - name: the VPC id is fixed
      old: {spec: {providerSpec: {value: {networkSpec: {vpc: {id: vpc-1}}}}}}
      new: {spec: {providerSpec: {value: {networkSpec: {vpc: {id: vpc-2}}}}}}
      verdict: Denied
      message: id is immutable
    - name: key pairs are fixed
      old: {spec: {providerSpec: {value: {
        caKeyPair: &pair {cert: YQ==, key: Yg==}, etcdCAKeyPair: *pair, frontProxyCAKeyPair: *pair, saKeyPair: *pair}}}}
      new: {}
      verdict: Denied
      message: saKeyPair may not be removed once set
    - name: key pairs are whole
      new: {spec: {providerSpec: {value: {
        caKeyPair: {cert: YQ==}, etcdCAKeyPair: {key: Yg==}, frontProxyCAKeyPair: {cert: YQ==}, saKeyPair: {key: Yg==}}}}}
      verdict: Denied
      message: both cert and key
    - name: an ingress rule has one kind of source
      old: {}
      new: {status: {providerStatus: {network: {securityGroups: {node: {ingressRule: [
        {cidrBlocks: [10.0.0.0/8], sourceSecurityGroupIds: [sg-1]}]}}}}}}
      subresource: status
      verdict: Denied
      field: status.providerStatus.network.securityGroups[node].ingressRule[0]
      message: not both
    - name: a named load balancer has a listener
      old: {}
      new: {status: {providerStatus: {network: {apiServerElb: {name: api, listeners: []}}}}}
      subresource: status
      verdict: Denied
      message: needs a listener
---
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata: {name: provider-machines}
spec:
  base:
    apiVersion: cluster.k8s.io/v1alpha1
    kind: Machine
    metadata: {name: one, namespace: default}
    spec: {providerSpec: {value: {apiVersion: awsprovider/v1alpha1}}}
  cases:
    - name: an empty way is none
      new: {spec: {providerSpec: {value: {ami: {id: ami-1, arn: "", filters: []}}}}}
      verdict: Allowed
    - name: a reference is unambiguous
      new: {spec: {providerSpec: {value: {
        ami: &both {id: a, arn: b}, subnet: {id: a, filters: [{name: b}]}, additionalSecurityGroups: [*both]}}}}
      verdict: Denied
      message: at most one of id, arn and filters
---
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata: {name: provider-machinesets}
spec:
  base:
    apiVersion: cluster.k8s.io/v1alpha1
    kind: MachineSet
    metadata: {name: one, namespace: default}
    spec: {template: {spec: {providerSpec: {value: {apiVersion: awsprovider/v1alpha1}}}}}
  cases:
    - name: an empty way is none
      new: {spec: {template: {spec: {providerSpec: {value: {ami: {id: ami-1, arn: "", filters: []}}}}}}}
      verdict: Allowed
    - name: a reference is unambiguous
      new: {spec: {template: {spec: {providerSpec: {value: {
        ami: &both {id: a, arn: b}, subnet: {id: a, filters: [{name: b}]}, additionalSecurityGroups: [*both]}}}}}}
      verdict: Denied
      message: at most one of id, arn and filters
---
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata: {name: provider-machinedeployments}
spec:
  base:
    apiVersion: cluster.k8s.io/v1alpha1
    kind: MachineDeployment
    metadata: {name: one, namespace: default}
    spec: {template: {spec: {providerSpec: {value: {apiVersion: awsprovider/v1alpha1}}}}}
  cases:
    - name: an empty way is none
      new: {spec: {template: {spec: {providerSpec: {value: {ami: {id: ami-1, arn: "", filters: []}}}}}}}
      verdict: Allowed
    - name: a reference is unambiguous
      new: {spec: {template: {spec: {providerSpec: {value: {
        ami: &both {id: a, arn: b}, subnet: {id: a, filters: [{name: b}]}, additionalSecurityGroups: [*both]}}}}}}
      verdict: Denied
      message: at most one of id, arn and filters
---
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata: {name: awsclusters}
spec:
  base:
    apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
    kind: AWSCluster
    metadata: {name: one, namespace: default}
    spec:
      region: eu-west-1
      controlPlaneEndpoint: {host: api.example.com, port: 6443}
      network: {vpc: {id: vpc-1}}
      identityRef: {kind: AWSClusterRoleIdentity, name: a}
  cases:
    - name: the controller fills in the endpoint and the VPC
      old: {spec: {controlPlaneEndpoint: {host: "", port: 0}, network: null}}
      new: {}
      verdict: Allowed
    - name: the identity may change
      old: {}
      new: {spec: {identityRef: {name: b}}}
      verdict: Allowed
    - name: region is guarded
      old: {}
      new: {spec: {region: us-east-1}}
      verdict: Denied
      message: region is immutable
    - name: controlPlaneEndpoint is guarded
      old: {}
      new: {spec: {controlPlaneEndpoint: {port: 443}}}
      verdict: Denied
      message: controlPlaneEndpoint is immutable
    - name: network is guarded
      old: {}
      new: {spec: {network: null}}
      verdict: Denied
      message: id may not be removed
    - name: identityRef is guarded
      old: {}
      new: {spec: {identityRef: null}}
      verdict: Denied
      message: identityRef may not be removed
---
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata: {name: awsmachines}
spec:
  base:
    apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
    kind: AWSMachine
    metadata: {name: one, namespace: default}
    spec: {instanceType: m5.large}
  cases:
    - name: the controller's write passes, Go's empty structs included
      old: {}
      new: {spec: {providerID: aws:///i-1, instanceID: i-1, ami: {}, cloudInit: {secretPrefix: a, secretCount: 2}}}
      verdict: Allowed
    - name: an exception's sibling is frozen
      old: {}
      new: {spec: {cloudInit: {secretPrefix: a, insecureSkipSecretsManager: true}}}
      verdict: Denied
      message: spec is immutable (.cloudInit was unset
    - name: a pointer's zero is a change
      old: {}
      new: {spec: {spotMarketOptions: {}, sshKeyName: "", publicIP: false}}
      verdict: Denied
      field: spec.spotMarketOptions
      message: spec is immutable (was unset, now {})
---
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata: {name: load-balancers}
spec:
  base:
    apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
    kind: AWSCluster
    metadata: {name: one, namespace: default}
    spec: {region: eu-west-1}
  cases:
    - name: defaults may be spelt out and left out
      old: {spec: {identityRef: {kind: AWSClusterControllerIdentity, name: default}}}
      new: {spec: {controlPlaneLoadBalancer: {scheme: internet-facing, loadBalancerType: classic}}}
      verdict: Allowed
    - name: a classic load balancer's health check may change
      old: {}
      new: {spec: {controlPlaneLoadBalancer: {healthCheckProtocol: TCP}}}
      verdict: Allowed
    - name: a second load balancer may be added
      old: {}
      new: {spec: {secondaryControlPlaneLoadBalancer: {name: b, scheme: internet-facing, loadBalancerType: nlb}}}
      verdict: Allowed
    - name: the first is fixed
      old: {spec: {controlPlaneLoadBalancer: &was {name: a, scheme: internet-facing, loadBalancerType: nlb}}}
      new: {spec: {controlPlaneLoadBalancer: &now {name: b, scheme: internal, loadBalancerType: disabled, healthCheckProtocol: TCP, targetGroupIPType: ipv6}}}
      verdict: Denied
      message: healthCheckProtocol is immutable
    - name: and so is the second
      old: {spec: {secondaryControlPlaneLoadBalancer: *was}}
      new: {spec: {secondaryControlPlaneLoadBalancer: *now}}
      verdict: Denied
      message: may not change to or from disabled
    - name: a cluster that is managed from outside stays so
      old: {metadata: {annotations: {cluster.x-k8s.io/managed-by: ""}}}
      new: {}
      verdict: Denied
      message: managed-by may not be removed once set
---
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata: {name: awsmachine-defaults}
spec:
  base:
    apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
    kind: AWSMachine
    metadata: {name: one, namespace: default}
    spec: {instanceType: m5.large}
  cases:
    - name: defaults may be spelt out
      old: {spec: {ignition: {}}}
      new: {spec: {hostAffinity: default, ignition: {version: "2.3", storageType: ClusterObjectStore}, instanceMetadataOptions: {httpTokens: optional, httpPutResponseHopLimit: 1}}}
      verdict: Allowed
    - name: other values may not
      old: {spec: {ignition: {}}}
      new: {spec: {hostAffinity: host, ignition: {version: "3.4", storageType: UnencryptedUserData}}}
      verdict: Denied
      message: "hostAffinity: spec is immutable"
    - name: metadata options are fixed
      old: {spec: {instanceMetadataOptions: {httpTokens: required}}}
      new: {spec: {instanceMetadataOptions: {httpEndpoint: enabled}}}
      verdict: Denied
      message: "instanceMetadataOptions: spec is immutable"
    - name: a zero is a choice
      old: {}
      new: {spec: {spotMarketOptions: {}, sshKeyName: "", publicIP: false, uncompressedUserData: false, rootVolume: {encrypted: false}, dynamicHostAllocation: {}, ignition: {}}}
      verdict: Denied
      message: "uncompressedUserData: spec is immutable"
---
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata: {name: awsmachinetemplate-defaults}
spec:
  base:
    apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
    kind: AWSMachineTemplate
    metadata: {name: one, namespace: default}
    spec: {template: {spec: {instanceType: m5.large}}}
  cases:
    - name: defaults may be spelt out
      old: {spec: {template: {spec: {ignition: {}}}}}
      new: {spec: {template: {spec: {hostAffinity: default, ignition: {version: "2.3", storageType: ClusterObjectStore}, instanceMetadataOptions: {httpTokens: optional, httpPutResponseHopLimit: 1}}}}}
      verdict: Allowed
    - name: other values may not
      old: {spec: {template: {spec: {ignition: {}}}}}
      new: {spec: {template: {spec: {hostAffinity: host, ignition: {version: "3.4", storageType: UnencryptedUserData}}}}}
      verdict: Denied
      message: "hostAffinity: spec is immutable"
    - name: metadata options are fixed
      old: {spec: {template: {spec: {instanceMetadataOptions: {httpTokens: required}}}}}
      new: {spec: {template: {spec: {instanceMetadataOptions: {httpEndpoint: enabled}}}}}
      verdict: Denied
      message: "instanceMetadataOptions: spec is immutable"
    - name: a zero is a choice
      old: {}
      new: {spec: {template: {spec: {spotMarketOptions: {}, sshKeyName: "", publicIP: false, uncompressedUserData: false, rootVolume: {encrypted: false}, dynamicHostAllocation: {}, ignition: {}}}}}
      verdict: Denied
      message: "uncompressedUserData: spec is immutable"
    - name: even the tags are fixed
      old: {}
      new: &tagged
        metadata: {annotations: {topology.cluster.x-k8s.io/dry-run: ""}}
        spec: {template: {spec: {additionalTags: {a: b}}}}
      verdict: Denied
      message: spec is immutable
    - {name: but for the topology controller's dry run, old: {}, new: *tagged, dryRun: true, verdict: Allowed}
