apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: openmcp-clusterprofiles
spec:
  match: {group: clusters.openmcp.cloud, kind: ClusterProfile, resource: clusterprofiles}
  fields:
    - path: spec.supportedVersions[*].version
      required: true
      rule: type(self) == string && size(self) >= 5
      message: a supported version has at least five characters, as in 1.33.2
