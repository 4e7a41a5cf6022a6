# For running `holdfast serve` without the manager. These rules are the openmcp pack's.
# Give serve a certificate for holdfast.holdfast-system.svc, put its CA in caBundle, and apply this
# only once serve answers. Defaults need a MutatingWebhookConfiguration for /mutate as well.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: holdfast
webhooks:
  - name: validate.holdfast.dev
    admissionReviewVersions: [v1]
    clientConfig:
      # caBundle: the CA's PEM, in base64
      service: {namespace: holdfast-system, name: holdfast, port: 8443, path: /validate}
    failurePolicy: Fail
    sideEffects: None
    rules:
      - apiGroups: [clusters.openmcp.cloud]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [accessrequests, clusterprofiles, clusterrequests, clusters]
      - apiGroups: [clusters.openmcp.cloud]
        apiVersions: ["*"]
        operations: [UPDATE]
        resources: [clusterrequests/status]
      - apiGroups: [core.open-control-plane.io]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [controlplanes]
