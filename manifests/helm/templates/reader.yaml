{{/* What the cluster's own FieldPolicies need is not known here, so their authors ship a role for it. */}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: holdfast-reader
  labels:
    holdfast.dev/owner: {{ .Release.Namespace | quote }}
aggregationRule:
  clusterRoleSelectors:
    - matchLabels: {holdfast.dev/aggregate-to-reader: "true"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: holdfast-reader
  labels:
    holdfast.dev/owner: {{ .Release.Namespace | quote }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: holdfast-reader}
subjects:
  {{- range include "holdfast.components" . | splitList " " }}
  - {kind: ServiceAccount, name: holdfast-{{ . }}, namespace: {{ $.Release.Namespace | quote }}}
  {{- end }}
