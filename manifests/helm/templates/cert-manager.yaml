{{- if and .Values.certManager.enabled (ne .Values.enforce "vap") }}
{{- if not .Values.certManager.issuerRef }}
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {{- include "holdfast.metadata" (list . "self-signed") | nindent 2 }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {{- include "holdfast.metadata" (list . "ca") | nindent 2 }}
spec:
  isCA: true
  commonName: holdfast CA
  duration: 87600h
  secretName: holdfast-ca
  privateKey: {algorithm: ECDSA}
  issuerRef: {kind: Issuer, name: holdfast-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {{- include "holdfast.metadata" (list . "ca") | nindent 2 }}
spec:
  ca: {secretName: holdfast-ca}
---
{{- end }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {{- include "holdfast.metadata" (list . "serve") | nindent 2 }}
spec:
  dnsNames: [holdfast.{{ .Release.Namespace }}.svc]
  secretName: holdfast-tls
  privateKey: {algorithm: ECDSA}
  issuerRef: {{ .Values.certManager.issuerRef | default (dict "kind" "Issuer" "name" "holdfast-ca") | toJson }}
{{- end }}
