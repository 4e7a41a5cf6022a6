{{/* Each component's rules, in the form of the value extraRights. */}}

{{- define "holdfast.rights.serve" -}}
rights:
  - rules:
      - {apiGroups: [holdfast.dev], resources: [fieldpolicies], verbs: [list, watch]}
      - {apiGroups: [""], resources: [namespaces], verbs: [list, watch]}
      - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get]}
{{- if has "openmcp" .Values.packs }}
  - rules:
      - {apiGroups: [clusters.openmcp.cloud], resources: [clusters], verbs: [list, watch]}
      - {apiGroups: [clusters.openmcp.cloud], resources: [clusters], verbs: [get]}
      - {apiGroups: [clusters.openmcp.cloud], resources: [clusterrequests], verbs: [get]}
      - {apiGroups: [clusters.openmcp.cloud], resources: [clusterprofiles], verbs: [list, watch]}
  - namespace: {{ include "holdfast.schedulerNamespace" . | quote }}
    rules:
      - {apiGroups: [""], resources: [configmaps], verbs: [list, watch]}
{{- end }}
{{- if has "aws" .Values.packs }}
  - rules:
      {{- range list "awsclusters" "awsmachinetemplates" }}
      - {apiGroups: [infrastructure.cluster.x-k8s.io], resources: [{{ . }}], verbs: [get]}
      {{- end }}
      {{- range list "clusters" "machines" "machinesets" "machinedeployments" }}
      - {apiGroups: [cluster.k8s.io], resources: [{{ . }}], verbs: [get]}
      {{- end }}
{{- end }}
{{- end }}

{{- define "holdfast.rights.manager" -}}
{{- $policies := "apiGroups: [admissionregistration.k8s.io], resources: [validatingadmissionpolicies, validatingadmissionpolicybindings]" }}
{{- $webhooks := "apiGroups: [admissionregistration.k8s.io], resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]" -}}
rights:
  - rules:
      - {apiGroups: [holdfast.dev], resources: [fieldpolicies], verbs: [list, watch]}
      - {apiGroups: [holdfast.dev], resources: [fieldpolicies/status], verbs: [update]}
      - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [list, watch]}
      - { {{ $policies }}, verbs: [list, watch, delete]}
      - { {{ $webhooks }}, verbs: [list, watch]}
      - { {{ $webhooks }}, resourceNames: [holdfast, holdfast.probe], verbs: [delete]}
      - {apiGroups: [events.k8s.io], resources: [events], verbs: [create, patch]}
      {{- if ne .Values.enforce "vap" }}
      - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
      - {apiGroups: [""], resources: [namespaces], verbs: [list, watch]}
      - { {{ $webhooks }}, verbs: [create]}
      - { {{ $webhooks }}, resourceNames: [holdfast, holdfast.probe], verbs: [get, update]}
      {{- end }}
      {{- if ne .Values.enforce "webhook" }}
      - { {{ $policies }}, verbs: [get, create, update]}
      {{- end }}
  - namespace: {{ .Release.Namespace | quote }}
    rules:
      - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
      - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [holdfast-manager], verbs: [get, update]}
      {{- if ne .Values.enforce "vap" }}
      {{- if .Values.certManager.enabled }}
      - {apiGroups: [""], resources: [secrets], resourceNames: [holdfast-tls], verbs: [get, list, watch]}
      {{- else }}
      - {apiGroups: [""], resources: [secrets], verbs: [create]}
      - {apiGroups: [""], resources: [secrets], resourceNames: [holdfast-tls], verbs: [get, list, watch, update]}
      {{- end }}
      - {apiGroups: [""], resources: [services], resourceNames: [holdfast], verbs: [get, list, watch]}
      - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list]}
      {{- end }}
{{- end }}
