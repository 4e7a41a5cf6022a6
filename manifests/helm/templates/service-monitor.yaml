{{- if .Values.serviceMonitor.enabled }}
{{- $metrics := list . "metrics" }}
apiVersion: v1
kind: Service
metadata: {{- include "holdfast.metadata" $metrics | nindent 2 }}
spec:
  clusterIP: None
  # A replica that is not ready is the one whose metrics are wanted most.
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: holdfast}
  ports:
    - {name: ops, port: 8080, targetPort: ops}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: holdfast
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- merge (include "holdfast.labels" $metrics | fromYaml) .Values.serviceMonitor.labels | toYaml | nindent 4 }}
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels: {{- include "holdfast.selector" $metrics | nindent 6 }}
  endpoints:
    - {port: ops, path: /metrics}
{{- end }}
