{{- if and .Values.autoscaling.enabled (ne .Values.enforce "vap") }}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {{- include "holdfast.metadata" (list . "serve") | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: holdfast-serve}
  minReplicas: {{ .Values.autoscaling.minReplicas }}
  maxReplicas: {{ .Values.autoscaling.maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: AverageValue, averageValue: {{ .Values.autoscaling.averageCpu | quote }}}
{{- end }}
