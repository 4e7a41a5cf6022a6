apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: openmcp-accessrequests
spec:
  match: {group: clusters.openmcp.cloud, kind: AccessRequest, resource: accessrequests}
  fields:
    # SetOnce, not Never: the operator fills in clusterRef after creation.
    - path: spec.clusterRef
      change: SetOnce
      hint: create a new AccessRequest for another cluster
    - path: spec.requestRef
      change: SetOnce
      hint: create a new AccessRequest for another ClusterRequest
    - path: spec.clusterRef.name
      required: WithParent
      rule: self != ""
      message: a reference needs a name
    - path: spec.requestRef.name
      required: WithParent
      rule: self != ""
      message: a reference needs a name
