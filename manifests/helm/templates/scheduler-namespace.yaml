{{/* serve's Role needs this namespace, which may be older or younger than holdfast. Helm never deletes it.
     Only a lookup in a live cluster finds kube-system, so `helm template` leaves the namespace out. */}}
{{- $name := include "holdfast.schedulerNamespace" . }}
{{- if and (has "openmcp" .Values.packs) (ne .Values.enforce "vap") (ne $name .Release.Namespace) }}
{{- if and (lookup "v1" "Namespace" "" "kube-system") (not (lookup "v1" "Namespace" "" $name)) }}
apiVersion: v1
kind: Namespace
metadata:
  name: {{ $name | quote }}
  annotations:
    helm.sh/resource-policy: keep
{{- end }}
{{- end }}
