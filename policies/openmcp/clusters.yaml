apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: openmcp-clusters
spec:
  match: {group: clusters.openmcp.cloud, kind: Cluster, resource: clusters}
  facts:
    profiles:
      apiVersion: clusters.openmcp.cloud/v1alpha1
      kind: ClusterProfile
      keyedBy: metadata.name
  fields:
    - path: spec.profile
      change: Never
      hint: create a new Cluster with the other profile
    - path: spec.profile
      required: true
      rule: self != ""
      message: profile is required and must not be empty
    - path: spec.purposes
      required: true
      rule: type(self) == list && size(self) > 0
      message: a cluster needs at least one purpose
    - path: spec.purposes[*]
      required: true
      rule: self != ""
      message: a purpose must not be empty
    - path: spec.tenancy
      required: true
      rule: self in ["Exclusive", "Shared"]
      message: tenancy must be Exclusive or Shared

    # Warnings only: a profile may be applied after its Cluster, and a finalizer must never be refused.
    - path: spec.profile
      action: Warn
      rule: self in facts.profiles
      messageExpression: '"ClusterProfile " + strings.quote(self) + " does not exist"'
    - path: spec.kubernetes.version
      action: Warn
      unset: Zero
      rule: >-
        facts.profiles[?object.spec.?profile.orValue("")].orValue([]).all(profile,
          profile.?spec.?supportedVersions.orValue([]).exists(it,
            (it.version + ".").startsWith(self + ".") && it.?deprecated.orValue(false) != true))
      messageExpression: >-
        "version " + strings.quote(self)
        + (facts.profiles[object.spec.profile][0].?spec.?supportedVersions.orValue([])
            .exists(it, (it.version + ".").startsWith(self + ".")) ? " is deprecated" : " is not supported")
        + " by ClusterProfile " + strings.quote(object.spec.profile)
      message: version is not one that the profile supports
    - path: spec.tenancy
      action: Warn
      always: true
      rule: >-
        self != "Exclusive" ||
        [dyn(object.metadata).?finalizers.orValue([])].all(finalizers, finalizers == null ||
          [finalizers.filter(it, it.startsWith("request.clusters.openmcp.cloud/"))].all(requests,
            requests.all(it, it == requests[0])))
      message: an Exclusive cluster is held by more than one request
