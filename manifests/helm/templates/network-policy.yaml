{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "holdfast.metadata" (list . "ingress") | nindent 2 }}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: holdfast}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: https}]
      from: {{ toJson .Values.networkPolicy.webhookFrom }}
    # The manager looks at each replica's certificate before it retires a CA.
    - ports: [{port: https}]
      from:
        - podSelector:
            matchLabels: {{- include "holdfast.selector" (list . "manager") | nindent 14 }}
    - ports: [{port: ops}]
      from: {{ toJson .Values.networkPolicy.metricsFrom }}
{{- end }}
