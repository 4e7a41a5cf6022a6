apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: kubernetes-jobs
spec:
  match: {group: batch, kind: Job, resource: jobs}
  checkOnly: true
  fields:
    - {path: spec.selector, change: Never}
    - {path: spec.completionMode, change: Never}
    - {path: spec.podFailurePolicy, change: Never}
    - {path: spec.successPolicy, change: Never}
    - {path: spec.backoffLimitPerIndex, change: Never}
    - {path: spec.managedBy, change: Never}
    - path: spec.completions
      change: Never
      when: object.spec.completionMode != "Indexed"
    - path: spec.completions
      when: object.spec.completionMode == "Indexed"
      changeRule: self != null && self == object.spec.?parallelism.orValue(1)
      message: completions can only be modified in tandem with spec.parallelism
    - path: spec.template
      change: Never
      when: oldObject.spec.suspend != true || has(oldObject.status.startTime)
      hint: give the Job a new name, or recreate it
    # Until a suspended Job first starts, it may be told where to run.
    - path: spec.template
      change: Never
      when: oldObject.spec.suspend == true && !has(oldObject.status.startTime)
      except:
        - spec.template.metadata.annotations
        - spec.template.metadata.labels
        - spec.template.spec.affinity.nodeAffinity
        - spec.template.spec.nodeSelector
        - spec.template.spec.schedulingGates
        - spec.template.spec.tolerations
      hint: give the Job a new name, or recreate it
    - path: spec.template
      change: Never
      when: oldObject.spec.suspend == true && size(oldObject.status) == 0
      action: Warn
      message: the template is immutable if the Job has ever started
