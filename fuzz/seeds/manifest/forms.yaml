apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: ConfigMap
  metadata: &m {name: a, labels: {"on": "x"}}
  data:
    <<: {a: !!str 1}
    b: |+
      text

    c: >-
      folded
- {apiVersion: a/v1, kind: B, metadata: *m, spec: [0x1f, 0644, 1_000, 1e3, .5, yes, ~, 12:30, "\u00e9\n", !!binary YQ==]}
...
--- # next
apiVersion: v1
kind: C
? key
: value
