# What the openmcp pack's rules read.
apiVersion: v1
kind: Namespace
metadata:
  name: openmcp-system
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: openmcp-operator
  namespace: openmcp-system
  labels:
    holdfast.dev/scheduler-config: "true"
data:
  config: |
    scheduler:
      purposeMappings:
        mcp:
          template:
            spec: {profile: gcp, tenancy: Exclusive}
        workload:
          template:
            spec: {profile: gcp, tenancy: Shared}
---
apiVersion: clusters.openmcp.cloud/v1alpha1
kind: ClusterProfile
metadata:
  name: gcp
spec:
  supportedVersions:
    - version: 1.34.1
---
apiVersion: clusters.openmcp.cloud/v1alpha1
kind: ClusterProfile
metadata:
  name: aws
spec:
  supportedVersions:
    - version: 1.34.1
