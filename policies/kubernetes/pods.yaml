apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: kubernetes-pods
spec:
  match: {kind: Pod, resource: pods}
  checkOnly: true
  fields:
    - path: spec
      change: Never
      except:
        # The entries below judge these.
        - spec.activeDeadlineSeconds
        - spec.affinity.nodeAffinity
        - spec.containers
        - spec.initContainers
        - spec.nodeSelector
        - spec.schedulingGates
        - spec.serviceAccount
        - spec.serviceAccountName
        - spec.terminationGracePeriodSeconds
        - spec.tolerations
        - spec.volumes
      hint: &hint recreate the Pod
    - path: spec.containers
      change: Never
      except: ['spec.containers[*].image']
      hint: &resize recreate the Pod; cpu and memory can also change through its resize subresource
    - {path: spec.initContainers, change: Never, except: ['spec.initContainers[*].image'], hint: *resize}
    - {path: spec.volumes, change: Never, hint: *hint}
    - path: spec.activeDeadlineSeconds
      changeRule: self != null && (oldSelf == null || self < oldSelf)
      message: activeDeadlineSeconds may only be set or lowered
      hint: *hint
    - path: spec.terminationGracePeriodSeconds
      changeRule: oldSelf < 0 && self == 1
      message: terminationGracePeriodSeconds is immutable
      hint: *hint
    # A cluster gives a Pod that names no account the one called default.
    - path: spec.serviceAccountName
      changeRule: oldSelf == null && self == "default"
      message: serviceAccountName is immutable
      hint: *hint
    - path: spec.tolerations
      changeRule: >-
        oldSelf.all(old, self.exists(new,
          ["key", "operator", "value", "effect"].all(part, new[?part].orValue("") == old[?part].orValue(""))))
      message: existing toleration can not be modified except its tolerationSeconds
      hint: *hint
    - path: spec.schedulingGates
      changeRule: self == null || oldSelf != null && self.all(gate, gate in oldSelf)
      message: scheduling gates may only be removed
      hint: *hint
    - path: spec.nodeSelector
      change: Never
      when: "!has(oldObject.spec.schedulingGates)"
      hint: *hint
    - path: spec.affinity.nodeAffinity
      change: Never
      when: "!has(oldObject.spec.schedulingGates)"
      hint: *hint
    # The first entry overlooks a map that its exceptions leave empty.
    - path: spec.affinity
      changeRule: '[self, oldSelf].exists(side, side != null && size(side) > 0)'
      message: affinity is immutable
      hint: *hint
    # A Pod that waits at a gate may be narrowed to fewer nodes.
    - path: spec.nodeSelector
      change: AppendOnly
      when: has(oldObject.spec.schedulingGates)
      hint: *hint
    - path: spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms
      when: has(oldObject.spec.schedulingGates)
      changeRule: >-
        oldSelf == null || self != null && size(self) == size(oldSelf) && oldSelf.all(index, term,
          (size(term) > 0 || size(self[index]) == 0) && ["matchExpressions", "matchFields"].all(part, !(part in term) || part in self[index]
            && size(self[index][part]) >= size(term[part])
            && term[part].all(place, requirement, self[index][part][place] == requirement)))
      message: requirements may only be added, each to the end of an existing term
      hint: *hint
    - path: metadata.annotations
      changeRule: >-
        [self, oldSelf].all(side, side == null || side.all(key,
          !key.startsWith("container.apparmor.security.beta.kubernetes.io/")
            || self != null && oldSelf != null && key in self && key in oldSelf && self[key] == oldSelf[key]))
      messageExpression: '"AppArmor annotations are immutable"'
      hint: *hint
    - path: metadata.annotations["kubernetes.io/config.mirror"]
      change: Never
      message: the mirror pod annotation is immutable
      hint: *hint
