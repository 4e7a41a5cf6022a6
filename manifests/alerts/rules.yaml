groups:
  - name: holdfast
    rules:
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
