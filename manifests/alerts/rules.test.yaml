rule_files: [rules.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: holdfast_policies_broken, values: 0x9 1x20}
      - {series: 'holdfast_certificate_expiry_timestamp_seconds{certificate="serving"}', values: 86400x30}
      - {series: 'holdfast_certificate_expiry_timestamp_seconds{certificate="ca"}', values: 86400000x30}
      - {series: 'holdfast_requests_total{verdict="denied"}', values: 0+10x30}
    alert_rule_test:
      - {eval_time: 9m, alertname: HoldfastPoliciesBroken, exp_alerts: []}
      - eval_time: 20m
        alertname: HoldfastPoliciesBroken
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The policy files don't load. The last good set is in force, but a new pod won't start.
      - eval_time: 20m
        alertname: HoldfastCertificateExpiresSoon
        exp_alerts:
          - exp_labels: {severity: critical, certificate: serving}
            exp_annotations: {summary: The serving certificate expires within a week.}
      # A denial is holdfast at work, not a fault.
      - {eval_time: 20m, alertname: HoldfastCannotJudge, exp_alerts: []}
