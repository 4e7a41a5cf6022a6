apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: openmcp-clusterrequests
spec:
  match: {group: clusters.openmcp.cloud, kind: ClusterRequest, resource: clusterrequests}
  facts:
    # One namespace and a label, so that no tenant can steer a default.
    scheduler:
      apiVersion: v1
      kind: ConfigMap
      namespace: openmcp-system
      selector:
        matchLabels: {holdfast.dev/scheduler-config: "true"}
      mergeData: true
    tenancies:
      apiVersion: clusters.openmcp.cloud/v1alpha1
      kind: Cluster
      keyedBy: spec.purposes[*]
      select: spec.tenancy
  fields:
    # One that was stored without a spec may get its first. None may lose it, so that frees nothing.
    - path: spec
      changeRule: oldSelf == null
      message: spec is immutable
      hint: create a new ClusterRequest
    - path: spec.purpose
      required: true
      rule: self != ""
      message: purpose is required and must not be empty
    - path: status.cluster
      change: SetOnce
    # The scheduler's mapping decides. Without one, the Clusters of that purpose do, if they agree.
    # Nothing is guessed, because the spec is immutable and a guess would be permanent.
    - path: spec.waitForClusterDeletion
      # Without a purpose the write is refused anyway, and a spec that was dropped must not come back half made.
      when: '!(object.?spec.?purpose.orValue("") in [dyn(""), dyn(null)]) || oldObject != null && has(object.spec) && object.spec != null'
      default: >-
        object.?spec.?purpose.optFlatMap(purpose,
          facts.?scheduler.?scheduler.?purposeMappings[?purpose]
            .optMap(mapping, [?mapping.?template.?spec.?tenancy])
            .or(facts.?tenancies[?purpose]))
        .optFlatMap(found,
          found == ["Exclusive"] ? optional.of(true) : found == ["Shared"] ? optional.of(false) : optional.none())
      noDefaultWarning: >-
        "waitForClusterDeletion is left unset, because the tenancy of purpose "
        + strings.quote(object.spec.purpose) + " is not known"
      hint: >-
        set the field, or map the purpose in a ConfigMap labelled holdfast.dev/scheduler-config=true
