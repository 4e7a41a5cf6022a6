apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata: {name: keep-volume}
spec:
  base:
    apiVersion: example.com/v1
    kind: Database
    metadata: {name: orders}
    spec: {volumes: [{name: data, size: 10Gi}]}
  cases:
    - name: one grows, and another is put before it
      old: {}
      new: {spec: {volumes: [{name: logs, size: 1Gi}, {name: data, size: 1Ti}]}}
      verdict: Allowed
    - name: renaming is removing
      old: {}
      new: {spec: {volumes: [{name: main, size: 10Gi}]}}
      verdict: Denied
      message: an item of volumes may not be removed
    - {name: no shrinking, old: {}, new: {spec: {volumes: [{name: data, size: 10G}]}}, verdict: Denied, message: size may only grow}
    - {name: no other class, old: {}, new: {spec: {volumes: [{name: data, size: 10Gi, class: hdd}]}}, verdict: Denied, message: class is immutable}
    - {name: no name twice, new: {spec: {volumes: [{name: data}, {name: data}]}}, verdict: Denied, message: name must be unique}
