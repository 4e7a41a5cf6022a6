{{/* Not in crds/, where Helm would never upgrade the schema. These outlast every holdfast, so
     `install` or `dev` may have left them, and Helm refuses to take over what is not its own. */}}
{{- if .Values.policyApi }}
{{- range $text := .Files.Get "files/policy-api.yaml" | splitList "\n---\n" }}
{{- $object := fromYaml $text }}
{{- $live := lookup $object.apiVersion $object.kind "" $object.metadata.name }}
{{- $release := list (dig "metadata" "annotations" "meta.helm.sh/release-namespace" "" $live) (dig "metadata" "annotations" "meta.helm.sh/release-name" "" $live) }}
{{- if or (not $live) (deepEqual $release (list $.Release.Namespace $.Release.Name)) }}
---
{{ $text }}
{{- end }}
{{- end }}
{{- end }}
