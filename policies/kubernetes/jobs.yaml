apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: kubernetes-jobs
spec:
  match: {group: batch, kind: Job, resource: jobs}
  checkOnly: true
  fields:
    - {path: spec.selector, change: Never, hint: &hint "give the Job a new name, or recreate it"}
    - {path: spec.completionMode, change: Never, hint: *hint}
    - {path: spec.podFailurePolicy, change: Never, hint: *hint}
    - {path: spec.successPolicy, change: Never, hint: *hint}
    - {path: spec.backoffLimitPerIndex, change: Never, hint: *hint}
    - {path: spec.managedBy, change: Never, hint: *hint}
    - path: spec.completions
      change: Never
      when: object.spec.completionMode != "Indexed"
      hint: *hint
    - path: spec.completions
      when: object.spec.completionMode == "Indexed"
      changeRule: self != null && self == object.spec.?parallelism.orValue(1)
      message: completions can only be modified in tandem with spec.parallelism
      hint: give both the same value
    - path: spec.template
      change: Never
      when: >-
        oldObject.spec.suspend != true || oldObject.status.?active.orValue(0) != 0 || has(oldObject.status.startTime)
          && !oldObject.status.?conditions.orValue([]).exists(it, it.type == "Suspended" && it.status == "True")
      hint: *hint
    # While a Job is suspended and has no Pods, it may be told where to run and with how much.
    # Before 1.36 it must never have started and its resources are frozen, which holdfast checks by itself.
    - path: spec.template
      change: Never
      when: >-
        oldObject.spec.suspend == true && oldObject.status.?active.orValue(0) == 0 && (!has(oldObject.status.startTime)
          || oldObject.status.?conditions.orValue([]).exists(it, it.type == "Suspended" && it.status == "True"))
      except:
        - spec.template.metadata.annotations
        - spec.template.metadata.labels
        - spec.template.spec.affinity.nodeAffinity
        - spec.template.spec.containers[*].resources
        - spec.template.spec.initContainers[*].resources
        - spec.template.spec.nodeSelector
        - spec.template.spec.schedulingGates
        - spec.template.spec.tolerations
      hint: *hint
    - path: spec.template
      change: Never
      when: oldObject.spec.suspend == true && size(oldObject.status) == 0
      action: Warn
      message: the template is immutable while the Job has Pods, and before 1.36 if the Job has ever started
