{{- if ne .Values.enforce "vap" }}
{{- $serve := list . "serve" }}
apiVersion: v1
kind: Service
metadata:
  name: holdfast
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "holdfast.labels" $serve | nindent 4 }}
spec:
  selector: {{- include "holdfast.selector" $serve | nindent 4 }}
  ports:
    - {name: https, port: 8443, targetPort: https}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "holdfast.metadata" $serve | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "holdfast.selector" $serve | nindent 6 }}
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
{{- end }}
