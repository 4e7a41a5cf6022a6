{{- range $component := include "holdfast.components" . | splitList " " }}
{{- $it := list $ $component }}
{{- $serve := eq $component "serve" }}
{{- $opsPort := ternary 8080 8081 $serve }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "holdfast.metadata" $it | nindent 2 }}
spec:
  {{- if not (and $serve $.Values.autoscaling.enabled) }}
  replicas: {{ ternary $.Values.replicas 1 $serve }}
  {{- end }}
  selector:
    matchLabels: {{- include "holdfast.selector" $it | nindent 6 }}
  strategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 0, maxSurge: 1}}
  template:
    metadata:
      labels: {{- include "holdfast.labels" $it | nindent 8 }}
      {{- if $.Values.policies }}
      annotations:
        holdfast.dev/policies-sha256: {{ include "holdfast.policyText" $ | sha256sum | quote }}
      {{- end }}
    spec:
      serviceAccountName: holdfast-{{ $component }}
      {{- include "holdfast.podSettings" $ | nindent 6 }}
      {{- if $serve }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "holdfast.selector" $it | nindent 14 }}
      {{- end }}
      containers:
        - name: {{ $component }}
          {{- include "holdfast.containerSettings" $ | nindent 10 }}
          args:
            - {{ $component }}
            {{- if $serve }}
            {{- if eq $.Values.enforce "both" }}
            - --beside-vaps
            {{- end }}
            - --listen
            - "[::]:{{ $.Values.port }}"
            - --tls-cert
            - /etc/holdfast/tls/tls.crt
            - --tls-key
            - /etc/holdfast/tls/tls.key
            {{- else }}
            - --spare-control-plane
            - --namespace
            - {{ $.Release.Namespace | quote }}
            - --enforce
            - {{ $.Values.enforce }}
            {{- if $.Values.certManager.enabled }}
            - --external-certs
            {{- end }}
            {{- end }}
            - --ops-listen
            - "[::]:{{ $opsPort }}"
            - --policies
            - /etc/holdfast/policies
            - --packs
            - {{ join "," $.Values.packs | default "none" }}
            {{- range $fact, $namespace := $.Values.factNamespaces }}
            - --fact-namespace
            - {{ printf "%s=%s" $fact $namespace | quote }}
            {{- end }}
          ports:
            {{- if $serve }}
            - {name: https, containerPort: {{ $.Values.port }}}
            {{- end }}
            - {name: ops, containerPort: {{ $opsPort }}}
          livenessProbe: {httpGet: {path: /healthz, port: ops}, timeoutSeconds: 5}
          readinessProbe: {httpGet: {path: /readyz, port: ops}, timeoutSeconds: 2, periodSeconds: 2}
          volumeMounts:
            {{- if $serve }}
            - {name: tls, mountPath: /etc/holdfast/tls, readOnly: true}
            {{- end }}
            - {name: policies, mountPath: /etc/holdfast/policies, readOnly: true}
      volumes:
        {{- if $serve }}
        - name: tls
          secret:
            secretName: holdfast-tls
            items: [{key: tls.crt, path: tls.crt}, {key: tls.key, path: tls.key}]
        {{- end }}
        - {name: policies, configMap: {name: holdfast-policies}}
{{- end }}
