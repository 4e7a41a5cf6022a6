# Model-written cases for the edges of the FieldPolicy format.
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata: {name: changes}
spec:
  base: {apiVersion: example.com/v1, kind: Change, metadata: {name: a}}
  cases:
    - name: Never refuses a first value
      old: {}
      new: {spec: {never: 0}}
      verdict: Denied
      message: 'never is immutable (was unset, now 0)'
    - name: an empty map is a value
      old: {spec: {never: {a: {}}}}
      new: {spec: {never: {a: null, b: 1}}}
      verdict: Denied
      message: 'never is immutable (was {"a":{}}, now {"b":1})'
    - name: 1.0 is 1
      old: {spec: {never: {a: 1}}}
      new: {spec: {never: {a: 1.0}}}
      verdict: Allowed
    - name: a null in a list item is absent
      old: {spec: {never: {a: [{b: 1}]}}}
      new: {spec: {never: {a: [{b: 1, c: null}]}}}
      verdict: Allowed
    - name: a parent that holds only exceptions is absent
      old: {}
      new: {spec: {never: {free: 1}}}
      verdict: Allowed
    - name: an exception in every item
      old: {spec: {never: {items: [{id: 1, free: 1}]}}}
      new: {spec: {never: {items: [{id: 1, free: 2}]}}}
      verdict: Allowed
    - name: the message names the change that counts
      old: {spec: {never: {free: 1, items: [{id: 1}]}}}
      new: {spec: {never: {free: 2, items: [{id: 2}]}}}
      verdict: Denied
      message: '(.items[0].id was 1, now 2)'
    - name: a zero is not yet set
      old: {spec: {once: {host: "", port: 0}}}
      new: {spec: {once: {host: a}}}
      verdict: Allowed
    - name: a zero beside a value is no change
      old: {spec: {once: {host: a}}}
      new: {spec: {once: {host: a, port: 0, tls: {enabled: false}}}}
      verdict: Allowed
    - name: zeroing is removal
      old: {spec: {once: 5}}
      new: {spec: {once: 0}}
      verdict: Denied
      message: 'once may not be removed once set (was 5, now unset)'
    - name: a parent that turns into a list removes its children
      old: {spec: {kept: {a/b: 1}}}
      new: {spec: {kept: [a/b]}}
      verdict: Denied
      message: 'spec.kept[a/b]: a/b may not be removed once set'
    - name: AppendOnly takes any order
      old: {spec: {log: [a, {b: 1}]}}
      new: {spec: {log: [c, {b: 1}, a]}}
      verdict: Allowed
    - name: an empty list may go
      old: {spec: {log: []}}
      new: {}
      verdict: Allowed
    - name: a list may not turn into a map
      old: {spec: {log: [a]}}
      new: {spec: {log: {a: a}}}
      verdict: Denied
      message: 'log must keep every earlier item'
    - name: a number and a quantity compare
      old: {spec: {disks: [{name: a, size: 1000}]}}
      new: {spec: {disks: [{name: a, size: 1Ki}]}}
      verdict: Allowed
    - name: what is no quantity has not grown
      old: {spec: {disks: [{name: a, size: 1Gi}]}}
      new: {spec: {disks: [{name: a, size: big}]}}
      verdict: Denied
      message: 'size may only grow'
    - name: a second item of one key frees nothing
      old: {spec: {disks: [{name: a, size: 2}]}}
      new: {spec: {disks: [{name: a, size: 2}, {name: a, size: 1}]}}
      verdict: Denied
      message: 'spec.disks[1].size: size may only grow (was 2, now 1)'
    - name: items that already share a key may stay
      old: {spec: {disks: [{name: a, size: 2}, {name: a, size: 1}]}}
      new: {spec: {disks: [{name: b}, {name: a, size: 2}, {name: a, size: 1}]}}
      verdict: Allowed
    - name: items without the key pair with each other
      old: {spec: {disks: [{size: 2}]}}
      new: {spec: {disks: [{size: 1}]}}
      verdict: Denied
      message: size may only grow
    - name: states may be numbers
      old: {spec: {step: 1}}
      new: {spec: {step: 2}}
      verdict: Allowed
    - name: a wrong step is told the right ones
      old: {spec: {step: 1}}
      new: {spec: {step: 3}}
      verdict: Denied
      message: 'step may only change to 2 or done'
    - name: an unlisted state is final
      old: {spec: {step: done}}
      new: {spec: {step: 1}}
      verdict: Denied
      message: 'step may not change any more'
    - name: changeRule sees null for an absent side
      old: {spec: {lease: a, strict: true}}
      new: {spec: {strict: true}}
      verdict: Allowed
    - name: a when that is false switches the entry off
      old: {spec: {lease: a}}
      new: {spec: {lease: b, strict: false}}
      verdict: Allowed
    - name: a when that fails does not
      old: {spec: {lease: a}}
      new: {spec: {lease: b}}
      verdict: Denied
      message: 'lease must satisfy self == null || oldSelf == null'
    - name: an exempt user is warned
      old: {spec: {never: 1}}
      new: {spec: {never: 2}}
      verdict: Allowed
      user: {username: ann}
      warnings: [never is immutable]
    - name: deletion is guarded
      old: {}
      verdict: Denied
      message: 'deletion is guarded'
    - name: deletion is released
      old: {metadata: {annotations: {holdfast.dev/allow-delete: "true"}}}
      verdict: Allowed
---
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata: {name: rules}
spec:
  base: {apiVersion: example.com/v1, kind: Rule, metadata: {name: a}}
  cases:
    - name: an old bad item may stay and move
      old: {spec: {ports: [80]}}
      new: {spec: {ports: [8080, 80]}}
      verdict: Allowed
    - name: a new bad item may not
      old: {spec: {ports: [80]}}
      new: {spec: {ports: [80, 81]}}
      verdict: Denied
      message: 'spec.ports[1]: ports must satisfy self >= 1024 (was unset, now 81)'
    - name: every value of a map is an item
      new: {spec: {ports: {web: 80}}}
      verdict: Denied
      message: 'spec.ports[web]: ports must satisfy self >= 1024 (got 80)'
    - name: an error denies
      new: {spec: {ports: [http]}}
      verdict: Denied
      message: 'the expression failed: no such overload'
    - name: a rule on oldSelf skips a first value
      new: {spec: {epoch: 0}}
      verdict: Allowed
    - name: and judges the next
      old: {spec: {epoch: 5}}
      new: {spec: {epoch: 4}}
      verdict: Denied
      message: 'epoch must pass 5'
    - name: a rule that tests for null judges a first value too
      new: {spec: {turn: 2}}
      verdict: Denied
      message: 'one turn at a time'
    - name: WithParent asks nothing without the parent
      new: {}
      verdict: Allowed
    - name: a parent that is added must have the field
      old: {}
      new: {spec: {ref: {kind: A}}}
      verdict: Denied
      message: 'spec.ref.name: name is required'
    - name: one that never had it may change
      old: {spec: {ref: {kind: A}}}
      new: {spec: {ref: {kind: B}}}
      verdict: Allowed
    - name: a new item must have a required field
      old: {spec: {users: [{name: a}]}}
      new: {spec: {users: [{name: a, age: 1}, {name: b}]}}
      verdict: Denied
      message: 'spec.users[1].role: role is required'
    - name: a default reads an earlier one
      new: {}
      verdict: Allowed
      admitted: {spec: {size: {cores: 2, memory: 8}}}
    - name: a default that fails denies
      new: {spec: {size: {cores: many}}}
      verdict: Denied
      message: 'memory needs its default (the expression failed'
---
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata: {name: scopes}
spec:
  base: {apiVersion: example.com/v1, kind: Scope, metadata: {name: a, namespace: prod, labels: {guarded: ""}}, spec: {tier: gold, zone: a}}
  facts:
    - {apiVersion: v1, kind: Namespace, metadata: {name: prod, labels: {stage: prod}}}
    - {apiVersion: v1, kind: Namespace, metadata: {name: dev}}
  cases:
    - name: one write can't opt out and change
      old: {}
      new: {metadata: {labels: null}, spec: {tier: tin, zone: b}}
      verdict: Denied
      message: 'zone is immutable'
    - name: one version must meet both selector and condition
      old: {spec: {tier: tin}}
      new: {metadata: {labels: null}, spec: {zone: b}}
      verdict: Unmatched
    - {name: an object that meets the condition anew must keep the rules, old: {spec: {tier: tin, copies: 1}}, new: {spec: {copies: 1}}, verdict: Denied, message: self > 1}
    - {name: as must one that gains the label, old: {metadata: {labels: null}, spec: {copies: 1}}, new: {spec: {copies: 1}}, verdict: Denied, message: self > 1}
    - {name: but one that broke them all along may change, old: {spec: {copies: 1}}, new: {metadata: {labels: {a: b}}, spec: {copies: 1}}, verdict: Allowed}
    - {name: and may lose the label, old: {spec: {copies: 1}}, new: {metadata: {labels: null}, spec: {copies: 1}}, verdict: Allowed}
    - {name: a default is carried forward, old: {spec: {lounge: a}}, new: {}, verdict: Allowed, admitted: {spec: {lounge: a}}}
    - {name: but not out of the policy, old: {spec: {lounge: a}}, new: {spec: {tier: tin}}, verdict: Allowed, admitted: {spec: {lounge: null}}}
    - name: a condition that fails is met
      old: {spec: {tier: null}}
      new: {spec: {tier: null, zone: b}}
      verdict: Denied
      message: 'zone is immutable'
    - name: another namespace
      old: {metadata: {namespace: dev}}
      new: {metadata: {namespace: dev}, spec: {zone: b}}
      verdict: Unmatched
    - name: another version
      old: {apiVersion: example.com/v2}
      new: {apiVersion: example.com/v2, spec: {zone: b}}
      verdict: Denied
      message: 'zone is immutable'
---
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata: {name: configmaps}
spec:
  base: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
  cases:
    - name: a built-in kind is judged
      old: {}
      new: {data: {a: b}}
      verdict: Denied
      message: 'data is immutable'
    - name: but not in kube-system
      old: {metadata: {namespace: kube-system}}
      new: {metadata: {namespace: kube-system}, data: {a: b}}
      verdict: Unmatched
---
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata: {name: wholes}
spec:
  base: {apiVersion: example.com/v1, kind: Whole, metadata: {name: a}, spec: {min: 1, max: 2}}
  cases:
    - {name: a rule on the whole object, old: {}, new: {spec: {min: 3}}, verdict: Denied, message: min may not pass max}
    - name: an object that breaks it can lose its finalizer
      old: {metadata: {finalizers: [example.com/a], resourceVersion: "1"}, spec: {min: 3}}
      new: {metadata: {resourceVersion: "2"}, spec: {min: 3}}
      verdict: Allowed
    - {name: a rule that can do without an old object judges a create, new: {spec: {count: 99}}, verdict: Denied, message: count is off}
    - name: an earlier manifest may have got the default
      old: {}
      new: {spec: {tier: silver}}
      verdict: Allowed
      warnings: ['tier is immutable if the earlier version got its default (was "gold", now "silver")']
    - name: a stored object shows whether it did
      old: {metadata: {uid: "1"}}
      new: {spec: {tier: silver}}
      verdict: Allowed
      warnings: []
    - name: an error doesn't quote a Secret among the facts
      new: {spec: {gateway: true}}
      facts: [{apiVersion: v1, kind: Secret, metadata: {name: a}, data: {address: aHVudGVy}}]
      verdict: Denied
      message: the cause is withheld
---
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata: {name: items}
spec:
  base: {apiVersion: example.com/v1, kind: Item, metadata: {name: a}, spec: {quota: 5}}
  cases:
    - name: a rule on the key keeps the item
      old: {spec: {disks: [{name: a}, {name: b}]}}
      new: {spec: {disks: [{name: b}]}}
      verdict: Denied
      message: 'spec.disks: an item of disks may not be removed (was "a", now unset)'
    - name: of two items with one key, one may go
      old: {spec: {disks: [{name: a, size: 1}, {name: a, size: 2}]}}
      new: {spec: {disks: [{name: a, size: 1}]}}
      verdict: Allowed
    - name: a frozen set gains no first item
      old: {}
      new: {spec: {shards: [{id: 1, ref: {zone: a}}]}}
      verdict: Denied
      message: "spec.shards[0]: shards is immutable"
    - name: removing an item removes its field
      old: {spec: {users: [{name: a, role: admin}, {name: b}]}}
      new: {spec: {users: [{name: b}]}}
      user: {username: bob}
      verdict: Denied
      message: 'spec.users: role may only be written by the user "ann" (was "admin", now unset)'
    - name: an item without the field is anyone's
      old: {spec: {users: [{name: b}, {name: a, role: admin}]}}
      new: {spec: {users: [{name: a, role: admin}]}}
      user: {username: bob}
      verdict: Allowed
    - {name: a default is not the writer's doing, new: {spec: null}, user: {username: bob}, verdict: Allowed, admitted: {spec: {quota: 5}}}
    - {name: another value is, new: {spec: {quota: 6}}, user: {username: bob}, verdict: Denied, message: quota may only be written}
    - {name: nor is a default below the field, new: {spec: {metered: true, budget: {note: x}}}, user: {username: bob}, verdict: Allowed, admitted: {spec: {budget: {cpu: 2}}}}
    - {name: nor the map that it makes, new: {spec: {metered: true}}, user: {username: bob}, verdict: Allowed}
    - {name: but another value there is, new: {spec: {metered: true, budget: {cpu: 3}}}, user: {username: bob}, verdict: Denied, message: cpu may only be written}
    - {name: and so is its neighbour, new: {spec: {metered: true, budget: {disk: 1}}}, user: {username: bob}, verdict: Denied, message: budget may only be written}
    - name: and a later change to the default's value
      old: {spec: {metered: true, budget: {cpu: 3}}}
      new: {spec: {metered: true, budget: {cpu: 2}}}
      user: {username: bob}
      verdict: Denied
      message: cpu may only be written
    - name: values are unique across lists
      new: {spec: {pools: [{ports: [1, 2]}, {ports: [2.0]}]}}
      verdict: Denied
      message: "spec.pools[1].ports[0]: ports must be unique (got 2)"
    - name: an old duplicate may not get a third
      old: {spec: {pools: [{ports: [1, 1]}]}}
      new: {spec: {pools: [{ports: [1, 1, 1]}]}}
      verdict: Denied
      message: ports must be unique
    - {name: an exception for one key, new: {spec: {tags: {free: ""}}}, verdict: Allowed, warnings: [a trial]}
    - {name: is none for another, new: {spec: {tags: {free: "", paid: ""}}}, verdict: Denied, message: "spec.tags[paid]"}
    - {name: a comparison with oldSelf skips a create, new: {spec: {size: 5}}, verdict: Allowed}
    - {name: but the rest of the rule does not, new: {spec: {size: 11}}, verdict: Denied, message: "self <= 10 (got 11)"}
    - {name: whatever its parentheses, new: {spec: {width: 11}}, verdict: Denied, message: "(got 11)"}
    - {name: which deny no good create, new: {spec: {width: 5}}, verdict: Allowed}
    - {name: of two defaults the one that applies is free, new: {spec: {plan: free}}, user: {username: bob}, verdict: Allowed, admitted: {spec: {seats: 1}}}
    - {name: and the other is not, new: {spec: {plan: free, seats: 100}}, user: {username: bob}, verdict: Denied, message: seats may only be written}
    - name: a rule runs when another field that it reads changes
      old: {spec: {min: 3, limits: {max: 5}}}
      new: {spec: {min: 3, limits: {max: 2}}}
      verdict: Denied
      message: "spec.min: min must satisfy"
    - name: has() reads no value
      old: {spec: {min: 3, limits: {max: 2}}}
      new: {spec: {min: 3, limits: {max: 2, note: a}}}
      verdict: Allowed
    - {name: switching an entry on runs it, old: {}, new: {spec: {pinned: true}}, verdict: Denied, message: zone is required}
    - name: long values are shown where they differ
      old: {spec: {image: "registry.example.com/platform/platform/platform/platform/platform/databases/engine:amber"}}
      new: {spec: {image: "registry.example.com/platform/platform/platform/platform/platform/databases/engine:violet"}}
      verdict: Denied
      message: '(was "...orm/platform/databases/engine:amber", now "...orm/platform/databases/engine:violet")'
---
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata: {name: receipts}
spec:
  base:
    apiVersion: example.com/v1
    kind: Receipt
    metadata: {name: a, finalizers: [example.com/a], ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: a, uid: "1"}]}
    spec: {total: 0}
  cases:
    - {name: a frozen object keeps its finalizer, old: {}, new: {metadata: {finalizers: null}}, verdict: Denied, message: the object is immutable}
    - name: until its deletion is accepted
      old: &ending {metadata: {deletionTimestamp: "2030-01-01T00:00:00Z"}}
      new: &ended {metadata: {deletionTimestamp: "2030-01-01T00:00:00Z", finalizers: null}}
      verdict: Allowed
    - {name: its controller may report on that, old: *ending, new: {<<: *ending, status: {phase: Deleting}}, subresource: status, verdict: Allowed}
    - {name: nothing else may change with it, old: *ending, new: {<<: *ended, spec: {total: -1}}, verdict: Denied, message: total must satisfy}
    - {name: no deletion begins, old: {}, verdict: Denied, message: may never be deleted}
    - {name: one that has begun may end, old: *ending, verdict: Allowed}
    - name: the garbage collector may orphan it
      old: {}
      new: &orphan {metadata: {ownerReferences: null}}
      user: &collector {username: "system:serviceaccount:kube-system:generic-garbage-collector"}
      verdict: Allowed
    - {name: nobody else may, old: {}, new: *orphan, user: {username: ann}, verdict: Denied, message: the object is immutable}
    - {name: and it may do nothing else, old: {}, new: {<<: *orphan, spec: {total: 1}}, user: *collector, verdict: Denied, message: .spec.total was 0}
---
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata: {name: logins}
spec:
  base: {apiVersion: example.com/v1, kind: Login, metadata: {name: a}, spec: {key: swordfish}}
  cases:
    - {name: a message is not made from a secret, old: {}, verdict: Denied, message: keep it}
    - {name: nor from a default that is, new: {spec: {user: root}}, verdict: Denied, message: not root}
    - {name: such a default is frozen as any other, old: {spec: {url: a}}, new: {spec: {url: b}}, verdict: Denied, message: url is immutable}
