apiVersion: v1
kind: ConfigMap
metadata:
  name: holdfast-policies
  namespace: {{ .Release.Namespace | quote }}
  labels:
    holdfast.dev/owner: {{ .Release.Namespace | quote }}
{{- with .Values.policies }}
data: {{- toYaml . | nindent 2 }}
{{- end }}
