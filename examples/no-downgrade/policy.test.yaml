apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata: {name: no-downgrade}
spec:
  base:
    apiVersion: example.com/v1
    kind: Database
    metadata: {name: orders}
    spec: {version: "16.9"}
  cases:
    - {name: 16.10 comes after 16.9, old: {}, new: {spec: {version: "16.10"}}, verdict: Allowed}
    - name: a replica can't go back to a release candidate
      old: {kind: Replica}
      new: {kind: Replica, spec: {version: 16.9-rc.1}}
      verdict: Denied
      message: version may only move to a later version
