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
    - {path: spec.identityRef, change: NoRemoval, unset: Zero}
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
      hint: roll out a new machine from a changed AWSMachineTemplate
    # These are pointers in Go, so a zero is a choice: `spotMarketOptions: {}` asks for a spot instance.
    - &zeroIsAValue
      path: spec.spotMarketOptions
      changeRule: '![self, oldSelf].all(side, side in [dyn(null), dyn({}), dyn(""), dyn(false)])'
      message: spec is immutable
    - {<<: *zeroIsAValue, path: spec.sshKeyName}
    - {<<: *zeroIsAValue, path: spec.publicIP}
