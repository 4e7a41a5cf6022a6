groups:
  - name: holdfast
    rules:
      # A write that a ValidatingAdmissionPolicy refuses never reaches the webhook, so only the API
      # server counts it. The manager says which policy each of those comes from.
      - record: holdfast:admission_policy:info
        expr: |
          topk by (admission_policy) (1, max by (admission_policy, policy) (last_over_time(holdfast_admission_policy_info[1h])))
      - record: holdfast:admission_policy_checks:total
        expr: |
          sum by (instance, admission_policy, action, error_type) (
            label_replace(
              label_replace(apiserver_validating_admission_policy_check_total, "admission_policy", "$1", "policy", "(.*)"),
              "action", "$1", "enforcement_action", "(.*)"))
          * on (admission_policy) group_left (policy) holdfast:admission_policy:info
      - record: holdfast:violations:total
        expr: |
          sum by (instance, policy, action) (holdfast_violations_total or holdfast:admission_policy_checks:total{action!="allow"})
      # A counter appears with its first count, which increase() alone would miss.
      - record: holdfast:violations:increase5m
        expr: |
          sum by (policy, action) (
            (holdfast:violations:total unless holdfast:violations:total offset 5m)
            or increase(holdfast:violations:total[5m]))
      - alert: HoldfastKeepsRefusing
        expr: holdfast:violations:increase5m{action="deny"} > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The policy {{ $labels.policy }} has been refusing writes for 15 minutes, so a sync or a controller may be stuck.
      - alert: HoldfastRefusalsUncounted
        expr: count(holdfast_admission_policy_info) unless count(apiserver_request_total)
        for: 30m
        labels: {severity: info}
        annotations:
          summary: The API server is not scraped, so what ValidatingAdmissionPolicies refuse is not counted.
      - alert: HoldfastPolicyCannotRun
        expr: sum by (policy) (rate(holdfast:admission_policy_checks:total{error_type=~"compile_error|out_of_budget"}[5m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The API server can't compile the policy {{ $labels.policy }}, or finds it too costly.
      - alert: HoldfastPolicyNotReady
        expr: max(holdfast_field_policies_not_ready) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A FieldPolicy is not in force as it is written. `kubectl get fieldpolicies -o wide` says why.
      - alert: HoldfastWebhookUnreachable
        expr: sum by (name) (rate(apiserver_admission_webhook_rejection_count{name=~".*holdfast.dev", error_type="calling_webhook_error"}[5m])) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The API server refuses writes because it can't reach {{ $labels.name }}.
      - alert: HoldfastCannotJudge
        expr: sum(rate(holdfast_requests_total{verdict="error"}[5m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: holdfast refuses writes that it can't judge.
      - alert: HoldfastCertificateExpiresSoon
        expr: min by (certificate) (holdfast_certificate_expiry_timestamp_seconds) - time() < 7 * 86400
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: The {{ $labels.certificate }} certificate expires within a week.
      - alert: HoldfastPoliciesBroken
        expr: max(holdfast_policies_broken) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The policy files don't load. The last good set is in force, but a new pod won't start.
      - alert: HoldfastSyncFailing
        expr: sum(rate(holdfast_sync_errors_total[10m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The manager can't write a policy, binding or webhook configuration.
      - alert: HoldfastFactsStale
        expr: sum(rate(holdfast_fact_watch_errors_total[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: holdfast can't watch the objects that its rules read.
      - alert: HoldfastSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(holdfast_request_duration_seconds_bucket[5m]))) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: One review in a hundred takes over 100 ms.
