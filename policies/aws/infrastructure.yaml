apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: aws-awsclusters
spec:
  match: {group: infrastructure.cluster.x-k8s.io, kind: AWSCluster, resource: awsclusters}
  fields:
    - {path: spec.region, change: Never, unset: Zero}
    # The controller fills in these two.
    - {path: spec.controlPlaneEndpoint, change: SetOnce, unset: Zero}
    - {path: spec.network.vpc.id, change: SetOnce, unset: Zero}
    # The provider puts its default identity back.
    - path: spec.identityRef
      unset: Zero
      changeRule: 'self != null || oldSelf == {"kind": "AWSClusterControllerIdentity", "name": "default"}'
      message: identityRef may not be removed once set
    - {path: 'metadata.annotations["cluster.x-k8s.io/managed-by"]', change: NoRemoval}

    - path: spec.controlPlaneLoadBalancer.scheme
      unset: Zero
      changeRule: '[self, oldSelf].all(it, it == null || it == "internet-facing")'
      message: scheme is immutable
    - {path: spec.controlPlaneLoadBalancer.name, change: Never}
    - {path: spec.controlPlaneLoadBalancer.targetGroupIPType, change: Never}
    - &neverDisabled
      path: spec.controlPlaneLoadBalancer.loadBalancerType
      changeRule: self != "disabled" && oldSelf != "disabled"
      message: loadBalancerType may not change to or from disabled
    - path: spec.controlPlaneLoadBalancer.healthCheckProtocol
      change: Never
      when: oldObject.?spec.?controlPlaneLoadBalancer.?loadBalancerType.orValue("classic") != "classic"

    # A second load balancer may be added, if it faces the internet. Its CRD and the provider's code
    # default its scheme differently, so once it is there, either may be spelt out.
    - path: spec.secondaryControlPlaneLoadBalancer.scheme
      unset: Zero
      changeRule: >-
        [self, oldSelf].all(it, it == null || it == "internet-facing") ||
        (self == null || oldSelf == null) && [object, oldObject].all(it, it.?spec.?secondaryControlPlaneLoadBalancer.hasValue())
      message: scheme is immutable
    - path: spec.secondaryControlPlaneLoadBalancer.name
      change: Never
      when: &hasSecond oldObject.?spec.?secondaryControlPlaneLoadBalancer.orValue(null) != null
    - {path: spec.secondaryControlPlaneLoadBalancer.targetGroupIPType, change: Never, when: *hasSecond}
    - {<<: *neverDisabled, path: spec.secondaryControlPlaneLoadBalancer.loadBalancerType, when: *hasSecond}
    - path: spec.secondaryControlPlaneLoadBalancer.healthCheckProtocol
      change: Never
      when: oldObject.?spec.?secondaryControlPlaneLoadBalancer.?loadBalancerType.orValue("classic") != "classic"
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: aws-awsmachines
spec:
  match: {group: infrastructure.cluster.x-k8s.io, kind: AWSMachine, resource: awsmachines}
  fields:
    - path: spec
      change: Never
      unset: Zero
      except:
        - spec.providerID
        - spec.instanceID
        - spec.additionalTags
        - spec.additionalSecurityGroups
        - spec.cloudInit.secretPrefix
        - spec.cloudInit.secretCount
        - spec.cloudInit.secureSecretsBackend
        - spec.privateDnsName.enableResourceNameDnsAAAARecord
        - spec.privateDnsName.enableResourceNameDnsARecord
        # These have defaults, and rules of their own.
        - spec.hostAffinity
        - spec.ignition.storageType
        - spec.ignition.version
        - spec.instanceMetadataOptions
      hint: roll out a new machine from a changed AWSMachineTemplate

    # These are pointers in Go, so a zero is a choice: `spotMarketOptions: {}` asks for a spot instance.
    - &zeroIsAValue
      path: spec.spotMarketOptions
      changeRule: '![self, oldSelf].all(side, side in [dyn(null), dyn({}), dyn(""), dyn(false)])'
      message: spec is immutable
    - {<<: *zeroIsAValue, path: spec.sshKeyName}
    - {<<: *zeroIsAValue, path: spec.publicIP}
    - {<<: *zeroIsAValue, path: spec.uncompressedUserData}
    - {<<: *zeroIsAValue, path: spec.rootVolume.encrypted}
    - {<<: *zeroIsAValue, path: spec.dynamicHostAllocation}
    - {<<: *zeroIsAValue, path: spec.ignition, changeRule: self != null && oldSelf != null}

    # Spelling out a default, or leaving it out, is no change.
    - {<<: *zeroIsAValue, path: spec.hostAffinity, unset: Zero, changeRule: '[self, oldSelf].all(it, it == null || it == "default")'}
    - {<<: *zeroIsAValue, path: spec.ignition.storageType, unset: Zero, changeRule: '[self, oldSelf].all(it, it == null || it == "ClusterObjectStore")'}
    - {<<: *zeroIsAValue, path: spec.ignition.version, unset: Zero, changeRule: '[self, oldSelf].all(it, it == null || it == "2.3")'}
    - path: spec.instanceMetadataOptions
      unset: Zero
      changeRule: >-
        {"httpEndpoint": dyn("enabled"), "httpProtocolIpv6": dyn("disabled"), "httpPutResponseHopLimit": dyn(1),
         "httpTokens": dyn("optional"), "instanceMetadataTags": dyn("disabled")}.all(option, usual,
          [[self, oldSelf].map(side, side == null || side[?option].orValue(null) in [dyn(null), dyn(""), dyn(0)] ? usual : side[option])]
            .all(both, both[0] == both[1]))
      message: spec is immutable
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: aws-awsmachinetemplates
spec:
  match: {group: infrastructure.cluster.x-k8s.io, kind: AWSMachineTemplate, resource: awsmachinetemplates}
  fields:
    - path: spec.template.spec
      change: Never
      unset: Zero
      except:
        - spec.template.spec.hostAffinity
        - spec.template.spec.ignition.storageType
        - spec.template.spec.ignition.version
        - spec.template.spec.instanceMetadataOptions
      # Cluster API's topology controller learns by a dry run whether it needs a new template.
      when: &real '!(request.dryRun && object.metadata.?annotations[?"topology.cluster.x-k8s.io/dry-run"].hasValue())'
      hint: create a new AWSMachineTemplate, and refer to it

    # These are pointers in Go, so a zero is a choice: `spotMarketOptions: {}` asks for a spot instance.
    - &zeroIsAValue
      path: spec.template.spec.spotMarketOptions
      changeRule: '![self, oldSelf].all(side, side in [dyn(null), dyn({}), dyn(""), dyn(false)])'
      message: spec is immutable
      when: *real
    - {<<: *zeroIsAValue, path: spec.template.spec.sshKeyName}
    - {<<: *zeroIsAValue, path: spec.template.spec.publicIP}
    - {<<: *zeroIsAValue, path: spec.template.spec.uncompressedUserData}
    - {<<: *zeroIsAValue, path: spec.template.spec.rootVolume.encrypted}
    - {<<: *zeroIsAValue, path: spec.template.spec.dynamicHostAllocation}
    - {<<: *zeroIsAValue, path: spec.template.spec.ignition, changeRule: self != null && oldSelf != null}

    # Spelling out a default, or leaving it out, is no change.
    - {<<: *zeroIsAValue, path: spec.template.spec.hostAffinity, unset: Zero, changeRule: '[self, oldSelf].all(it, it == null || it == "default")'}
    - {<<: *zeroIsAValue, path: spec.template.spec.ignition.storageType, unset: Zero, changeRule: '[self, oldSelf].all(it, it == null || it == "ClusterObjectStore")'}
    - {<<: *zeroIsAValue, path: spec.template.spec.ignition.version, unset: Zero, changeRule: '[self, oldSelf].all(it, it == null || it == "2.3")'}
    - path: spec.template.spec.instanceMetadataOptions
      unset: Zero
      changeRule: >-
        oldSelf == null || {"httpEndpoint": dyn("enabled"), "httpProtocolIpv6": dyn("disabled"), "httpPutResponseHopLimit": dyn(1),
         "httpTokens": dyn("optional"), "instanceMetadataTags": dyn("disabled")}.all(option, usual,
          [[self, oldSelf].map(side, side == null || side[?option].orValue(null) in [dyn(null), dyn(""), dyn(0)] ? usual : side[option])]
            .all(both, both[0] == both[1]))
      message: spec is immutable
      when: *real
