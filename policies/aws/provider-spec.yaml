# Cluster API v1alpha1, where the provider's types are embedded in providerSpec and providerStatus.
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: aws-provider-clusters
spec:
  match:
    group: cluster.k8s.io
    kind: Cluster
    resource: clusters
    versions: [v1alpha1]
    condition: object.?spec.?providerSpec.?value.?apiVersion.orValue("") == "awsprovider/v1alpha1"
  fields:
    # Otherwise one write could leave the policy, and the next change anything.
    - path: spec.providerSpec.value.apiVersion
      changeRule: oldSelf != "awsprovider/v1alpha1"
      message: apiVersion is immutable
    - path: spec.providerSpec.value.region
      change: Never
      unset: Zero
    - path: spec.providerSpec.value.networkSpec.vpc.id
      change: SetOnce
      unset: Zero
    - path: spec.providerSpec.value.networkSpec.vpc.cidrBlock
      unset: Zero
      rule: type(self) == string && isCIDR(self)
      message: cidrBlock must be a CIDR such as 10.0.0.0/16
    # A VPC without an id is one that the provider makes.
    - path: spec.providerSpec.value.networkSpec.vpc.cidrBlock
      unset: Zero
      default: >-
        object.spec.providerSpec.value.?networkSpec.?vpc.?id.orValue(dyn(null)) in [dyn(null), dyn("")]
        ? optional.of("10.0.0.0/16") : optional.none()

    - &fixedKeyPair
      path: spec.providerSpec.value.caKeyPair
      change: SetOnce
      unset: Zero
      sensitive: true
    - {<<: *fixedKeyPair, path: spec.providerSpec.value.etcdCAKeyPair}
    - {<<: *fixedKeyPair, path: spec.providerSpec.value.frontProxyCAKeyPair}
    - {<<: *fixedKeyPair, path: spec.providerSpec.value.saKeyPair}
    - &wholeKeyPair
      path: spec.providerSpec.value.caKeyPair
      unset: Zero
      rule: '["cert", "key"].all(half, !(self[?half].orValue(dyn(null)) in [dyn(null), dyn("")]))'
      message: a key pair has both cert and key, or neither
    - {<<: *wholeKeyPair, path: spec.providerSpec.value.etcdCAKeyPair}
    - {<<: *wholeKeyPair, path: spec.providerSpec.value.frontProxyCAKeyPair}
    - {<<: *wholeKeyPair, path: spec.providerSpec.value.saKeyPair}
    - path: spec.providerSpec.value.adminKubeconfig
      sensitive: true

    - path: status.providerStatus.network.securityGroups[*].ingressRule[*]
      rule: '["cidrBlocks", "sourceSecurityGroupIds"].exists(source, self[?source].orValue(dyn(null)) in [dyn(null), dyn([])])'
      message: an ingress rule has cidrBlocks or sourceSecurityGroupIds, not both
    - path: status.providerStatus.network.apiServerElb
      rule: >-
        self.?name.orValue(dyn(null)) in [dyn(null), dyn("")] || !(self.?listeners.orValue(dyn(null)) in [dyn(null), dyn([])])
      message: a load balancer that has a name needs a listener
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: aws-provider-machines
spec:
  match:
    group: cluster.k8s.io
    kind: Machine
    resource: machines
    versions: [v1alpha1]
    condition: object.?spec.?providerSpec.?value.?apiVersion.orValue("") == "awsprovider/v1alpha1"
  fields:
    - &reference
      path: spec.providerSpec.value.ami
      rule: >-
        size(["id", "arn", "filters"].filter(way, !(self[?way].orValue(dyn(null)) in [dyn(null), dyn(""), dyn([])]))) <= 1
      message: a reference has at most one of id, arn and filters
    - {<<: *reference, path: spec.providerSpec.value.subnet}
    - {<<: *reference, path: "spec.providerSpec.value.additionalSecurityGroups[*]"}
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: aws-provider-machinesets
spec:
  match:
    group: cluster.k8s.io
    kind: MachineSet
    resource: machinesets
    versions: [v1alpha1]
    condition: object.?spec.?template.?spec.?providerSpec.?value.?apiVersion.orValue("") == "awsprovider/v1alpha1"
  fields:
    - &reference
      path: spec.template.spec.providerSpec.value.ami
      rule: >-
        size(["id", "arn", "filters"].filter(way, !(self[?way].orValue(dyn(null)) in [dyn(null), dyn(""), dyn([])]))) <= 1
      message: a reference has at most one of id, arn and filters
    - {<<: *reference, path: spec.template.spec.providerSpec.value.subnet}
    - {<<: *reference, path: "spec.template.spec.providerSpec.value.additionalSecurityGroups[*]"}
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: aws-provider-machinedeployments
spec:
  match:
    group: cluster.k8s.io
    kind: MachineDeployment
    resource: machinedeployments
    versions: [v1alpha1]
    condition: object.?spec.?template.?spec.?providerSpec.?value.?apiVersion.orValue("") == "awsprovider/v1alpha1"
  fields:
    - &reference
      path: spec.template.spec.providerSpec.value.ami
      rule: >-
        size(["id", "arn", "filters"].filter(way, !(self[?way].orValue(dyn(null)) in [dyn(null), dyn(""), dyn([])]))) <= 1
      message: a reference has at most one of id, arn and filters
    - {<<: *reference, path: spec.template.spec.providerSpec.value.subnet}
    - {<<: *reference, path: "spec.template.spec.providerSpec.value.additionalSecurityGroups[*]"}
