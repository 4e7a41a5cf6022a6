apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: openmcp-controlplanes
spec:
  match: {group: core.open-control-plane.io, kind: ControlPlane, resource: controlplanes}
  fields:
    - path: metadata.labels["core.openmcp.cloud/purpose"]
      change: Never
      unset: Zero
      hint: create a new ControlPlane for another purpose
    - path: metadata.labels["core.openmcp.cloud/purpose"]
      unset: Zero
      rule: self.contains("mcp")
      message: the purpose must contain "mcp"
    - {path: "spec.iam.tokens[*].name", unique: true}
    - {path: "spec.iam.oidc.extraProviders[*].name", unique: true}
