apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata: {name: changes}
spec:
  match: {group: example.com, kind: Change, resource: changes}
  exempt: {users: [ann]}
  deletion: Guarded
  fields:
    - {path: spec.never, change: Never, except: [spec.never.free, "spec.never.items[*].free"]}
    - {path: spec.once, change: SetOnce, unset: Zero}
    - {path: 'spec.kept["a/b"]', change: NoRemoval}
    - {path: spec.log, change: AppendOnly}
    - {path: "spec.disks[name].size", change: GrowOnly}
    - {path: spec.step, transitions: {"1": [2, done]}}
    - {path: spec.lease, changeRule: self == null || oldSelf == null, when: object.spec.strict}
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata: {name: rules}
spec:
  match: {group: example.com, kind: Rule, resource: rules}
  fields:
    - {path: "spec.ports[*]", rule: self >= 1024}
    - {path: spec.epoch, rule: self > oldSelf, messageExpression: '"epoch must pass " + string(oldSelf)'}
    - {path: spec.turn, rule: "oldSelf == null ? self == 1 : self == oldSelf + 1", message: one turn at a time}
    - {path: spec.ref.name, required: WithParent}
    - {path: "spec.users[name].role", required: true}
    - {path: spec.size.cores, default: "2"}
    - {path: spec.size.memory, default: object.spec.size.cores * 4}
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata: {name: scopes}
spec:
  match:
    group: example.com
    kind: Scope
    resource: scopes
    versions: [v1]
    namespaceSelector: {matchLabels: {stage: prod}}
    objectSelector: {matchExpressions: [{key: guarded, operator: Exists}]}
    condition: object.spec.tier == "gold"
  fields:
    - {path: spec.zone, change: Never}
    - {path: spec.copies, rule: self > 1}
    - {path: spec.lounge, default: optional.none()}
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata: {name: configmaps}
spec:
  match: {kind: ConfigMap, resource: configmaps}
  fields:
    - {path: data, change: Never}
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata: {name: wholes}
spec:
  match: {group: example.com, kind: Whole, resource: wholes}
  facts:
    keys: {apiVersion: v1, kind: Secret}
  fields:
    - {path: ., rule: self.spec.min <= self.spec.max, message: min may not pass max}
    - {path: spec.count, rule: "self <= 10 && self >= oldObject.?spec.?count.orValue(0)", message: count is off}
    - {path: spec.tier, default: "'gold'", change: SetOnce}
    - {path: spec.gateway, rule: "facts.keys.all(key, ip(key.data.address).family() == 4)", message: no gateway}
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata: {name: items}
spec:
  match: {group: example.com, kind: Item, resource: items}
  exceptions:
    - {name: a, path: 'spec.tags["free"]', until: "2999-01-01T00:00:00Z", reason: a trial}
    - {name: a, path: "spec.disks[b]", until: "2999-01-01T00:00:00Z", reason: it names no item}
  fields:
    - {path: "spec.disks[name].name", change: NoRemoval}
    - {path: "spec.shards[id,ref.zone]", change: Never}
    - {path: "spec.users[*].role", writers: {users: [ann]}}
    - {path: "spec.pools[*].ports[*]", unique: true}
    - {path: "spec.tags[*]", rule: self != ""}
    - {path: spec.quota, default: "5", writers: {users: [ann]}}
    - {path: spec.budget, writers: {users: [ann]}, except: [spec.budget.note]}
    - {path: spec.budget.cpu, default: "2", when: object.spec.?metered.orValue(false)}
    - {path: spec.size, rule: self >= oldSelf && self <= 10}
    - {path: spec.width, rule: "(self > 0 && (self >= oldSelf && self <= 10))"}
    - {path: spec.seats, default: "100", when: 'object.?spec.?plan.orValue("") == "gold"'}
    - {path: spec.seats, default: "1", when: 'object.?spec.?plan.orValue("") == "free"', writers: {users: [ann]}}
    - {path: spec.min, rule: "!has(object.spec.limits) || self <= object.spec.limits.max"}
    - {path: spec.zone, required: true, when: object.spec.?pinned.orValue(false)}
    - {path: spec.image, change: Never}
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata: {name: receipts}
spec:
  match: {group: example.com, kind: Receipt, resource: receipts}
  deletion: Never
  fields:
    - {path: ., change: Never}
    - {path: spec.total, rule: self > 0, always: true}
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata: {name: logins}
spec:
  match: {group: example.com, kind: Login, resource: logins}
  deleteRules:
    - {rule: "false", message: keep it, messageExpression: oldObject.spec.key.substring(1)}
  fields:
    - {path: spec.key, sensitive: true}
    - {path: spec.url, default: "'db://' + object.spec.key.substring(1)", change: Never}
    - {path: spec.user, rule: self != "root", message: not root, messageExpression: object.spec.url.substring(6)}
