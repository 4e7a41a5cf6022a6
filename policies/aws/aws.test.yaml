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
