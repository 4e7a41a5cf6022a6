{{- range $component := include "holdfast.components" . | splitList " " }}
---
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "holdfast.metadata" (list $ $component) | nindent 2 }}
{{- $own := (include (print "holdfast.rights." $component) $ | fromYaml).rights | default list }}
{{- $byNamespace := dict }}
{{- range concat $own (get $.Values.extraRights $component | default list) }}
{{- $namespace := .namespace | default "" }}
{{- $_ := set $byNamespace $namespace (concat (get $byNamespace $namespace | default list) .rules) }}
{{- end }}
{{- range $namespace, $rules := $byNamespace }}
{{- $role := ternary "ClusterRole" "Role" (empty $namespace) }}
{{- $metadata := include "holdfast.metadata" (list $ $component) | fromYaml }}
{{- $metadata = ternary (omit $metadata "namespace") (set $metadata "namespace" $namespace) (empty $namespace) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $role }}
metadata: {{- toYaml $metadata | nindent 2 }}
rules: {{- toYaml $rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $role }}Binding
metadata: {{- toYaml $metadata | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $role }}, name: holdfast-{{ $component }}}
subjects:
  - {kind: ServiceAccount, name: holdfast-{{ $component }}, namespace: {{ $.Release.Namespace | quote }}}
{{- end }}
{{- end }}
