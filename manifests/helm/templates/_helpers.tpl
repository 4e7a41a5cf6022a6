{{/* The templates that name a component take (list $ "serve") or (list $ "manager"). */}}

{{- define "holdfast.selector" -}}
app.kubernetes.io/name: holdfast
app.kubernetes.io/component: {{ index . 1 }}
{{- end }}

{{- define "holdfast.labels" -}}
{{ include "holdfast.selector" . }}
holdfast.dev/owner: {{ (first .).Release.Namespace | quote }}
{{- end }}

{{- define "holdfast.metadata" -}}
name: holdfast-{{ index . 1 }}
namespace: {{ (first .).Release.Namespace | quote }}
labels: {{- include "holdfast.labels" . | nindent 2 }}
{{- end }}

{{- define "holdfast.components" -}}
{{ if ne .Values.enforce "vap" }}serve {{ end }}manager
{{- end }}

{{- define "holdfast.schedulerNamespace" -}}
{{ .Values.factNamespaces.scheduler | default "openmcp-system" }}
{{- end }}

{{- define "holdfast.policyText" -}}
{{ range $name, $text := .Values.policies }}{{ printf "%s\n%s" $name $text }}{{ end }}
{{- end }}

{{- define "holdfast.podSettings" -}}
securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
{{- range $key := list "imagePullSecrets" "nodeSelector" "tolerations" "priorityClassName" }}
{{- with get $.Values $key }}
{{ $key }}: {{ toJson . }}
{{- end }}
{{- end }}
{{- end }}

{{- define "holdfast.containerSettings" -}}
image: {{ .Values.image | quote }}
resources: {{ toJson .Values.resources }}
securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
{{- end }}
