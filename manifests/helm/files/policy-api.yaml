apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    holdfast.dev/lasting: policy-api
  name: fieldpolicies.holdfast.dev
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - apiGroups:
      - holdfast.dev
      apiVersions:
      - "*"
      operations:
      - CREATE
      - UPDATE
      resources:
      - fieldpolicies
      - fieldpolicies/status
  validations:
  - expression: |-
      [dyn(object).?status.?accepted.?spec].all(accepted, !accepted.hasValue() || accepted.value() == variables.spec ||
        oldObject != null && accepted == dyn(oldObject).?status.?accepted.?spec)
    message: "status.accepted.spec: must be the policy's spec, or stay as it is"
  - expression: size(variables.rights) <= 16 || variables.isAdmin
    message: "spec: only a cluster administrator may write a policy whose facts and kinds need more than 16 rights"
    reason: Forbidden
  - expression: variables.rights.all(r, r[4] != '0' || authorizer.group(r[1]).resource(r[2]).namespace(r[3]).check(r[0]).allowed())
    messageExpression: string(variables.refusals['0'])
    reason: Forbidden
  - expression: variables.rights.all(r, r[4] != '1' || authorizer.group(r[1]).resource(r[2]).namespace(r[3]).check(r[0]).allowed())
    messageExpression: string(variables.refusals['1'])
    reason: Forbidden
  - expression: variables.rights.all(r, r[4] != '2' || authorizer.group(r[1]).resource(r[2]).namespace(r[3]).check(r[0]).allowed())
    messageExpression: string(variables.refusals['2'])
    reason: Forbidden
  - expression: variables.rights.all(r, r[4] != '3' || authorizer.group(r[1]).resource(r[2]).namespace(r[3]).check(r[0]).allowed())
    messageExpression: string(variables.refusals['3'])
    reason: Forbidden
  - expression: variables.rights.all(r, r[4] != '4' || authorizer.group(r[1]).resource(r[2]).namespace(r[3]).check(r[0]).allowed())
    messageExpression: string(variables.refusals['4'])
    reason: Forbidden
  - expression: variables.rights.all(r, r[4] != '5' || authorizer.group(r[1]).resource(r[2]).namespace(r[3]).check(r[0]).allowed())
    messageExpression: string(variables.refusals['5'])
    reason: Forbidden
  - expression: variables.rights.all(r, r[4] != '6' || authorizer.group(r[1]).resource(r[2]).namespace(r[3]).check(r[0]).allowed())
    messageExpression: string(variables.refusals['6'])
    reason: Forbidden
  - expression: variables.rights.all(r, r[4] != '7' || authorizer.group(r[1]).resource(r[2]).namespace(r[3]).check(r[0]).allowed())
    messageExpression: string(variables.refusals['7'])
    reason: Forbidden
  - expression: variables.rights.all(r, r[4] != '8' || authorizer.group(r[1]).resource(r[2]).namespace(r[3]).check(r[0]).allowed())
    messageExpression: string(variables.refusals['8'])
    reason: Forbidden
  - expression: variables.rights.all(r, r[4] != '9' || authorizer.group(r[1]).resource(r[2]).namespace(r[3]).check(r[0]).allowed())
    messageExpression: string(variables.refusals['9'])
    reason: Forbidden
  - expression: variables.rights.all(r, r[4] != '10' || authorizer.group(r[1]).resource(r[2]).namespace(r[3]).check(r[0]).allowed())
    messageExpression: string(variables.refusals['10'])
    reason: Forbidden
  - expression: variables.rights.all(r, r[4] != '11' || authorizer.group(r[1]).resource(r[2]).namespace(r[3]).check(r[0]).allowed())
    messageExpression: string(variables.refusals['11'])
    reason: Forbidden
  - expression: variables.rights.all(r, r[4] != '12' || authorizer.group(r[1]).resource(r[2]).namespace(r[3]).check(r[0]).allowed())
    messageExpression: string(variables.refusals['12'])
    reason: Forbidden
  - expression: variables.rights.all(r, r[4] != '13' || authorizer.group(r[1]).resource(r[2]).namespace(r[3]).check(r[0]).allowed())
    messageExpression: string(variables.refusals['13'])
    reason: Forbidden
  - expression: variables.rights.all(r, r[4] != '14' || authorizer.group(r[1]).resource(r[2]).namespace(r[3]).check(r[0]).allowed())
    messageExpression: string(variables.refusals['14'])
    reason: Forbidden
  - expression: variables.rights.all(r, r[4] != '15' || authorizer.group(r[1]).resource(r[2]).namespace(r[3]).check(r[0]).allowed())
    messageExpression: string(variables.refusals['15'])
    reason: Forbidden
  variables:
  - expression: dyn(object).spec
    name: spec
  - expression: variables.spec.?fields.orValue([]) + variables.spec.?deleteRules.orValue([])
    name: entries
  - expression: dyn(variables.spec.?facts.orValue({}))
    name: facts
  - expression: |-
      variables.entries.exists(e, has(e.default)) ? 'patch' :
      variables.entries.exists(e, has(e.messageExpression) || has(e.noDefaultWarning)) ? 'get' : ''
    name: verb
  - expression: |-
      dyn(variables.verb == '' ? [] :
        dyn(type(variables.spec.match) == list ? variables.spec.match : [variables.spec.match]).transformList(i, m,
          [variables.verb, string(m.?group.orValue('')), string(m.resource), '', string(size(variables.facts) + i)]))
    name: targetRights
  - expression: |-
      dyn(variables.facts.transformList(name, f, [
        'list',
        f.apiVersion.contains('/') ? string(f.apiVersion.split('/')[0]) : '',
        has(f.resource) ? string(f.resource) : [string(f.kind).lowerAscii()].map(k,
          k == 'endpoints' ? k : k == 'nodemetrics' ? 'nodes' : k == 'podmetrics' ? 'pods' :
          k.matches('(s|x|z|ch|sh)$') ? k + 'es' : k.matches('(^|[^aeiou])y$') ? k.substring(0, size(k) - 1) + 'ies' : k + 's')[0],
        string(f[?'namespace'].orValue('')),
        string(size(variables.facts.filter(other, other < name)))]))
    name: factRights
  - expression: "dyn(oldObject != null && dyn(oldObject).spec == variables.spec ? [] : variables.factRights + variables.targetRights)"
    name: rights
  - expression: authorizer.group('*').resource('*').check('*').allowed()
    name: isAdmin
  - expression: |-
      dyn(variables.rights.transformMapEntry(i, r, {r[4]:
        (r[0] == 'list' ? 'spec.facts: ' : 'spec.match: with CEL for a message or a default, ') + 'its author must be allowed to ' +
        r[0] + ' ' + r[2] + (r[1] == '' ? '' : '.' + r[1]) + (r[3] == '' ? ' in the whole cluster' : ' in the namespace ' + r[3])}))
    name: refusals
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    holdfast.dev/lasting: policy-api
  name: fieldpolicies.holdfast.dev
spec:
  policyName: fieldpolicies.holdfast.dev
  validationActions:
  - Deny
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    holdfast.dev/lasting: policy-api
  name: fieldpolicies.holdfast.dev
spec:
  group: holdfast.dev
  names:
    categories:
    - holdfast
    kind: FieldPolicy
    plural: fieldpolicies
    singular: fieldpolicy
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.kinds
      name: Kinds
      type: string
    - jsonPath: .status.action
      name: Action
      type: string
    - jsonPath: .status.enforcedBy
      name: Enforced by
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Says which fields of Kubernetes objects may change, how, and by whom.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: The objects to judge, and their rules.
            properties:
              action:
                description: |-
                  What a broken rule does, unless its field says otherwise: Deny (the default), Warn or Audit.
                  - Deny: Refuses the write.
                  - Warn: Admits the write with a warning.
                  - Audit: Admits the write and notes it in the API server's audit log.
                enum:
                - Deny
                - Warn
                - Audit
                type: string
              checkOnly:
                description: The policy describes what the API server enforces by itself, so only `holdfast check` applies it.
                type: boolean
              deleteRules:
                description: Conditions that must all hold for a DELETE.
                items:
                  description: A condition for a DELETE.
                  properties:
                    hint:
                      description: What to do instead, shown after the message.
                      type: string
                    message:
                      description: What a refusal says.
                      type: string
                    messageExpression:
                      description: CEL for the message, over the variables of `rule`.
                      type: string
                    rule:
                      description: CEL over `oldObject`, `facts` and `request` that must hold.
                      type: string
                  required:
                  - rule
                  type: object
                type: array
              deletion:
                description: |-
                  Guarded: a DELETE needs the annotation `holdfast.dev/allow-delete: "true"`. Never: there is no DELETE.
                  - Guarded: DELETE needs the annotation `holdfast.dev/allow-delete: "true"`.
                  - Never: There is no DELETE at all.
                enum:
                - Guarded
                - Never
                type: string
              exceptions:
                description: Objects whose violations are warnings for a time.
                items:
                  description: Turns an object's violations into warnings until a given time.
                  properties:
                    name:
                      description: The object's name. Any, if left out.
                      type: string
                    namespace:
                      description: The object's namespace. Any, if left out.
                      type: string
                    path:
                      description: Only violations at or under this path. All of them, and deletion, if left out.
                      type: string
                    reason:
                      description: Why it was granted. The warnings give it.
                      type: string
                    until:
                      description: When the exception ends, such as `2031-01-01T00:00:00Z`.
                      type: string
                  required:
                  - until
                  - reason
                  type: object
                type: array
              exempt:
                description: Who passes with a warning in place of a denial.
                properties:
                  groups:
                    description: Group names. A `*` at the end stands for any rest.
                    items:
                      type: string
                    type: array
                  users:
                    description: User names. A `*` at the end stands for any rest, as in `system:serviceaccount:ops:*`.
                    items:
                      type: string
                    type: array
                type: object
              facts:
                additionalProperties:
                  description: A list of the selected objects, unless `keyedBy` or `mergeData` reshapes it.
                  properties:
                    apiVersion:
                      description: The group and version, such as `apps/v1`.
                      type: string
                    keyedBy:
                      description: A path. Makes the fact a map from each string at that path to the list of objects that have it.
                      type: string
                    kind:
                      description: The kind, such as ConfigMap.
                      type: string
                    mergeData:
                      description: Reads each entry of the objects' `data` as YAML and merges them all, in key order, into one map.
                      type: boolean
                    namespace:
                      description: Every namespace by default.
                      type: string
                    resource:
                      description: The plural in lower case. By default the kind's usual plural.
                      type: string
                    select:
                      description: A path. Lists the distinct values at that path in place of the objects.
                      type: string
                    selector:
                      description: Selects by the objects' labels.
                      properties:
                        matchExpressions:
                          items:
                            properties:
                              key:
                                type: string
                              operator:
                                enum:
                                - In
                                - NotIn
                                - Exists
                                - DoesNotExist
                                type: string
                              values:
                                items:
                                  type: string
                                type: array
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                        matchLabels:
                          additionalProperties:
                            type: string
                          type: object
                      type: object
                  required:
                  - apiVersion
                  - kind
                  type: object
                description: Other objects, which CEL reads as `facts.NAME`.
                type: object
              fields:
                description: The rules of each field. Several entries may share a path.
                items:
                  description: The rules of one field.
                  properties:
                    action:
                      description: |-
                        What breaking this entry's rules does, in place of the policy's action.
                        - Deny: Refuses the write.
                        - Warn: Admits the write with a warning.
                        - Audit: Admits the write and notes it in the API server's audit log.
                      enum:
                      - Deny
                      - Warn
                      - Audit
                      type: string
                    always:
                      description: Runs `rule` even if an update changes nothing that it reads.
                      type: boolean
                    change:
                      description: |-
                        How an update may change the field: Never, SetOnce, NoRemoval, AppendOnly or GrowOnly.
                        - Never: May not be added, changed or removed.
                        - SetOnce: May be added, but not changed or removed.
                        - NoRemoval: May be added or changed, but not removed.
                        - AppendOnly: A list or map that keeps every earlier item, in any order.
                        - GrowOnly: A number, quantity or version that never gets smaller.
                      enum:
                      - Never
                      - SetOnce
                      - NoRemoval
                      - AppendOnly
                      - GrowOnly
                      type: string
                    changeRule:
                      description: Like `rule`, but run when an update adds, changes or removes the field. An absent side is null.
                      type: string
                    compare:
                      description: |-
                        The order for GrowOnly: Quantity or Version.
                        - Quantity: By value, so `1.5` is more than `1.25` and `1Gi` more than `900Mi`.
                        - Version: In semantic order, so `1.10` is later than `1.9`. A leading `v` and missing parts are fine.
                      enum:
                      - Quantity
                      - Version
                      type: string
                    default:
                      description: CEL over `object`, `facts` and `request` for the value that an absent field gets on CREATE.
                      type: string
                    except:
                      description: Paths below `path` that `change` and `writers` ignore.
                      items:
                        type: string
                      type: array
                    hint:
                      description: What to do instead, shown after the message.
                      type: string
                    message:
                      description: What a violation says, in place of the usual words.
                      type: string
                    messageExpression:
                      description: CEL for the message, over the variables of `rule`.
                      type: string
                    noDefaultWarning:
                      description: CEL for the warning to give when `default` yields no value.
                      type: string
                    path:
                      description: Such as `spec.size`, `metadata.labels["a/b"]`, `spec.volumes[name].size` or `spec.ports[*]`. `.` is the object.
                      type: string
                    required:
                      description: "Whether the field must be present: true, or WithParent for wherever the map that holds it is."
                      x-kubernetes-preserve-unknown-fields: true
                    rule:
                      description: CEL over `self`, `oldSelf`, `object`, `oldObject`, `facts` and `request`, which must hold where the field is present.
                      type: string
                    sensitive:
                      description: Keeps the field's value out of every message, log and report.
                      type: boolean
                    transitions:
                      additionalProperties:
                        items:
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      description: Each value's allowed successors. A value that is not listed is final.
                      type: object
                    unique:
                      description: No two values at the path may be equal. An update may keep a duplicate that it found.
                      type: boolean
                    unset:
                      description: |-
                        Which values count as absent: null alone (Absent, the default), or also Go's zero values (Zero).
                        - Absent: Null alone.
                        - Zero: Also what Go writes for an unset field: `""`, `0`, `false`, `[]`, and a map of nothing but those.
                      enum:
                      - Absent
                      - Zero
                      type: string
                    when:
                      description: CEL over `object`, `oldObject`, `facts` and `request`. The entry is skipped where it is false.
                      type: string
                    writers:
                      description: Only these users and groups may add, change or remove the field, on CREATE too.
                      properties:
                        groups:
                          description: Group names. A `*` at the end stands for any rest.
                          items:
                            type: string
                          type: array
                        users:
                          description: User names. A `*` at the end stands for any rest, as in `system:serviceaccount:ops:*`.
                          items:
                            type: string
                          type: array
                      type: object
                  required:
                  - path
                  type: object
                type: array
              match:
                description: "The objects that the policy judges: one kind, or a list of kinds."
                items:
                  description: One kind of object.
                  properties:
                    condition:
                      description: CEL over `object`, which is tried as the old and as the new object.
                      type: string
                    group:
                      description: The API group, without a version. Empty for the core group.
                      type: string
                    kind:
                      description: The kind, such as Deployment.
                      type: string
                    namespaceSelector:
                      description: Selects by the labels of the object's namespace.
                      properties:
                        matchExpressions:
                          items:
                            properties:
                              key:
                                type: string
                              operator:
                                enum:
                                - In
                                - NotIn
                                - Exists
                                - DoesNotExist
                                type: string
                              values:
                                items:
                                  type: string
                                type: array
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                        matchLabels:
                          additionalProperties:
                            type: string
                          type: object
                      type: object
                    objectSelector:
                      description: Selects by the labels of the old or the new object.
                      properties:
                        matchExpressions:
                          items:
                            properties:
                              key:
                                type: string
                              operator:
                                enum:
                                - In
                                - NotIn
                                - Exists
                                - DoesNotExist
                                type: string
                              values:
                                items:
                                  type: string
                                type: array
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                        matchLabels:
                          additionalProperties:
                            type: string
                          type: object
                      type: object
                    resource:
                      description: The plural in lower case, as `kubectl api-resources` lists it.
                      type: string
                    versions:
                      description: The versions whose fields the paths name. Every version if empty.
                      items:
                        type: string
                      type: array
                  required:
                  - kind
                  - resource
                  type: object
                properties:
                  condition:
                    description: CEL over `object`, which is tried as the old and as the new object.
                    type: string
                  group:
                    description: The API group, without a version. Empty for the core group.
                    type: string
                  kind:
                    description: The kind, such as Deployment.
                    type: string
                  namespaceSelector:
                    description: Selects by the labels of the object's namespace.
                    properties:
                      matchExpressions:
                        items:
                          properties:
                            key:
                              type: string
                            operator:
                              enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                              type: string
                            values:
                              items:
                                type: string
                              type: array
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                      matchLabels:
                        additionalProperties:
                          type: string
                        type: object
                    type: object
                  objectSelector:
                    description: Selects by the labels of the old or the new object.
                    properties:
                      matchExpressions:
                        items:
                          properties:
                            key:
                              type: string
                            operator:
                              enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                              type: string
                            values:
                              items:
                                type: string
                              type: array
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                      matchLabels:
                        additionalProperties:
                          type: string
                        type: object
                    type: object
                  resource:
                    description: The plural in lower case, as `kubectl api-resources` lists it.
                    type: string
                  versions:
                    description: The versions whose fields the paths name. Every version if empty.
                    items:
                      type: string
                    type: array
                x-kubernetes-preserve-unknown-fields: true
            required:
            - match
            type: object
          status:
            description: What holdfast's manager has made of the policy.
            properties:
              accepted:
                description: The last spec that compiled. It stays in force while the present one does not.
                properties:
                  generation:
                    description: Its generation.
                    format: int64
                    type: integer
                  spec:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
              action:
                description: What a broken rule of that form does.
                type: string
              conditions:
                description: "Accepted: the spec compiles and its name is free. Ready: a write is judged by it. FullyEnforced: so is every other way to make the write."
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      description: The cause, in a sentence.
                      type: string
                    observedGeneration:
                      description: The generation that the condition is about.
                      format: int64
                      type: integer
                    reason:
                      description: The cause, in a word.
                      type: string
                    status:
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: Accepted, Ready or FullyEnforced.
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              controller:
                description: The namespace of the holdfast that wrote this status, or local.dev.
                type: string
              enforcedBy:
                description: vap, webhook, both, or check.
                type: string
              kinds:
                description: The kinds that the form in force matches.
                type: string
              observedGeneration:
                description: The generation that this status is about.
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
