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

  # The API server labels an ordinary refusal `invalid_error`.
  - interval: 1m
    input_series:
      - {series: 'holdfast_admission_policy_info{admission_policy="holdfast-engines", policy="engines"}', values: 1x30}
      - {series: 'holdfast_admission_policy_info{admission_policy="holdfast.scale-engines", policy="engines"}', values: 1x30}
      - {series: 'holdfast_admission_policy_info{admission_policy="holdfast-tiers.warn", policy="tiers"}', values: 1x30}
      - {series: 'holdfast_admission_policy_info{admission_policy="costly", policy="costly"}', values: 1x30}
      - series: 'apiserver_validating_admission_policy_check_total{instance="a", policy="holdfast-engines", enforcement_action="deny", error_type="invalid_error"}'
        values: 0+1x30
      - series: 'apiserver_validating_admission_policy_check_total{instance="b", policy="holdfast.scale-engines", enforcement_action="deny", error_type="invalid_error"}'
        values: 0+2x30
      - series: 'apiserver_validating_admission_policy_check_total{instance="a", policy="holdfast-tiers.warn", enforcement_action="warn", error_type="invalid_error"}'
        values: _x18 1x12
      - series: 'apiserver_validating_admission_policy_check_total{instance="a", policy="someone-elses", enforcement_action="deny", error_type="invalid_error"}'
        values: 0+1x30
      - series: 'apiserver_validating_admission_policy_check_total{instance="a", policy="costly", enforcement_action="allow", error_type="out_of_budget"}'
        values: 0+1x30
      - {series: 'holdfast_violations_total{instance="c", policy="engines", action="deny"}', values: 0+4x30}
      - {series: apiserver_request_total, values: 0+1x40}
      - {series: holdfast_field_policies_not_ready, values: 0x9 1x20}
    promql_expr_test:
      - expr: holdfast:violations:increase5m
        eval_time: 20m
        exp_samples:
          - {labels: 'holdfast:violations:increase5m{policy="engines", action="deny"}', value: 35}
          - {labels: 'holdfast:violations:increase5m{policy="tiers", action="warn"}', value: 1}
    alert_rule_test:
      - {eval_time: 10m, alertname: HoldfastKeepsRefusing, exp_alerts: []}
      - eval_time: 20m
        alertname: HoldfastKeepsRefusing
        exp_alerts:
          - exp_labels: {severity: warning, policy: engines, action: deny}
            exp_annotations:
              summary: The policy engines has been refusing writes for 15 minutes, so a sync or a controller may be stuck.
      - eval_time: 20m
        alertname: HoldfastPolicyCannotRun
        exp_alerts:
          - exp_labels: {severity: critical, policy: costly}
            exp_annotations: {summary: "The API server can't compile the policy costly, or finds it too costly."}
      - {eval_time: 15m, alertname: HoldfastPolicyNotReady, exp_alerts: []}
      - eval_time: 25m
        alertname: HoldfastPolicyNotReady
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: A FieldPolicy is not in force as it is written. `kubectl get fieldpolicies -o wide` says why.
      - {eval_time: 31m, alertname: HoldfastRefusalsUncounted, exp_alerts: []}

  - interval: 1m
    input_series:
      - {series: 'holdfast_admission_policy_info{admission_policy="holdfast-engines", policy="engines"}', values: 1x40}
    alert_rule_test:
      - eval_time: 31m
        alertname: HoldfastRefusalsUncounted
        exp_alerts:
          - exp_labels: {severity: info}
            exp_annotations: {summary: "The API server is not scraped, so what ValidatingAdmissionPolicies refuse is not counted."}
