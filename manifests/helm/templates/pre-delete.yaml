{{/* Helm knows nothing of what the manager made, and webhooks that outlive serve refuse every write. */}}
{{- define "holdfast.hook" -}}
name: holdfast-uninstall
labels: {{- include "holdfast.selector" (list . "uninstall") | nindent 2 }}
annotations:
  helm.sh/hook: pre-delete
  helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- end }}
{{- $namespace := .Release.Namespace | quote }}
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "holdfast.hook" . | nindent 2 }}
  namespace: {{ $namespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{- include "holdfast.hook" . | nindent 2 }}
rules:
  - apiGroups: [admissionregistration.k8s.io]
    resources:
      - mutatingwebhookconfigurations
      - validatingwebhookconfigurations
      - validatingadmissionpolicies
      - validatingadmissionpolicybindings
    verbs: [get, list, delete]
  - {apiGroups: [rbac.authorization.k8s.io], resources: [clusterrolebindings], resourceNames: [holdfast-manager], verbs: [get, delete]}
  - {apiGroups: [""], resources: [events], verbs: [list, delete]}
  - {apiGroups: [holdfast.dev], resources: [fieldpolicies], verbs: [list]}
  - {apiGroups: [holdfast.dev], resources: [fieldpolicies/status], verbs: [update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "holdfast.hook" . | nindent 2 }}
  namespace: {{ $namespace }}
rules:
  - {apiGroups: [apps], resources: [deployments], resourceNames: [holdfast-manager], verbs: [get, delete]}
  - {apiGroups: [rbac.authorization.k8s.io], resources: [rolebindings], resourceNames: [holdfast-manager], verbs: [get, delete]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [holdfast-manager], verbs: [get, delete]}
  - {apiGroups: [""], resources: [secrets], resourceNames: [holdfast-tls], verbs: [get, delete]}
  - {apiGroups: [""], resources: [pods], verbs: [list]}
{{- range $role := list "ClusterRole" "Role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $role }}Binding
metadata: {{- include "holdfast.hook" $ | nindent 2 }}
  {{- if eq $role "Role" }}
  namespace: {{ $namespace }}
  {{- end }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $role }}, name: holdfast-uninstall}
subjects:
  - {kind: ServiceAccount, name: holdfast-uninstall, namespace: {{ $namespace }}}
{{- end }}
---
apiVersion: batch/v1
kind: Job
metadata: {{- include "holdfast.hook" . | nindent 2 }}
    helm.sh/hook-weight: "1"
  namespace: {{ $namespace }}
spec:
  backoffLimit: 3
  template:
    spec:
      restartPolicy: Never
      serviceAccountName: holdfast-uninstall
      {{- include "holdfast.podSettings" . | nindent 6 }}
      containers:
        - name: uninstall
          {{- include "holdfast.containerSettings" . | nindent 10 }}
          args: [uninstall, --namespace, {{ $namespace }}, --keep-manifests]
