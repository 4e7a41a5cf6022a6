# Model-written. tests/cluster/schemas/built_in.rs replays these cases on a real API server.
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata:
  name: jobs
spec:
  base:
    apiVersion: batch/v1
    kind: Job
    metadata: {name: web}
    spec:
      template:
        spec: {restartPolicy: Never, containers: [{name: app, image: "web:1"}]}
  cases:
    - name: the image changes
      old: {}
      new: {spec: {template: {spec: {containers: [{name: app, image: "web:2"}]}}}}
      verdict: Denied
      message: is immutable
    - name: limits on retries and time change
      old: {}
      new: {spec: {backoffLimit: 2, activeDeadlineSeconds: 60, parallelism: 3}}
      verdict: Allowed
      warnings: []
    - name: defaults are spelled out
      old: {}
      new: {spec: {completions: 1, completionMode: NonIndexed, template: {spec: {dnsPolicy: ClusterFirst}}}}
      verdict: Allowed
      warnings: []
    - name: completions changes
      old: {}
      new: {spec: {completions: 2}}
      verdict: Denied
      message: completions is immutable
    - name: the stored parallelism keeps completions from defaulting again
      old: {spec: {completions: 1}}
      new: {}
      verdict: Denied
      message: completions is immutable
    - name: completionMode changes
      old: {}
      new: {spec: {completionMode: Indexed}}
      verdict: Denied
      message: completionMode is immutable
    - name: indexed completions move with parallelism
      old: {spec: {completionMode: Indexed, completions: 2}}
      new: {spec: {completionMode: Indexed, completions: 4, parallelism: 4}}
      verdict: Allowed
      warnings: []
    - name: indexed completions move alone
      old: {spec: {completionMode: Indexed, completions: 2}}
      new: {spec: {completionMode: Indexed, completions: 4}}
      verdict: Denied
      message: in tandem with spec.parallelism
    - name: a failure policy is added
      old: {}
      new: {spec: {podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {operator: In, values: [42]}}]}}}
      verdict: Denied
      message: podFailurePolicy is immutable
    - name: a success policy is added
      old: {spec: {completionMode: Indexed}}
      new: {spec: {completionMode: Indexed, successPolicy: {rules: [{succeededCount: 1}]}}}
      verdict: Denied
      message: successPolicy is immutable
    - name: backoffLimitPerIndex is added
      old: {spec: {completionMode: Indexed}}
      new: {spec: {completionMode: Indexed, backoffLimitPerIndex: 1}}
      verdict: Denied
      message: backoffLimitPerIndex is immutable
    - name: managedBy is added
      old: {}
      new: {spec: {managedBy: example.com/queue}}
      verdict: Denied
      message: managedBy is immutable
    - name: dropping the labels drops the generated ones
      old: {spec: {template: {metadata: {labels: {}}}}}
      new: {}
      verdict: Denied
      message: is immutable
    - name: a manual selector changes
      old: {spec: {manualSelector: true, selector: {matchLabels: {a: x}}, template: {metadata: {labels: {a: x, b: x}}}}}
      new: {spec: {manualSelector: true, selector: {matchLabels: {b: x}}, template: {metadata: {labels: {a: x, b: x}}}}}
      verdict: Denied
      message: is immutable
    - name: a running Job gets a node selector
      old: {}
      new: {spec: {template: {spec: {nodeSelector: {pool: a}}}}}
      verdict: Denied
      message: is immutable
    - name: a suspended Job gets a node selector
      old: {spec: {suspend: true}}
      new: {spec: {suspend: true, template: {spec: {nodeSelector: {pool: a}}}}}
      verdict: Allowed
      warnings: [if the Job has ever started]
    - name: a suspended Job that has started gets a node selector
      old: {spec: {suspend: true}, status: {startTime: "2025-01-01T00:00:00Z"}}
      new: {spec: {suspend: true, template: {spec: {nodeSelector: {pool: a}}}}}
      verdict: Denied
      message: is immutable
    - name: a suspended Job gets a host name
      old: {spec: {suspend: true}}
      new: {spec: {suspend: true, template: {spec: {hostname: a}}}}
      verdict: Denied
      message: is immutable
