# Model-written cases. Run them with `holdfast test policies/openmcp`.
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata: {name: accessrequests}
spec:
  base:
    apiVersion: clusters.openmcp.cloud/v1alpha1
    kind: AccessRequest
    metadata: {name: deployer, namespace: team-a}
    spec:
      clusterRef: {name: dev, namespace: clusters}
      requestRef: {name: request, namespace: team-a}
  cases:
    - name: the operator fills in clusterRef
      old: {spec: {clusterRef: null}}
      new: {}
      verdict: Allowed
    - name: clusterRef is fixed
      old: {}
      new: {spec: {clusterRef: {name: prod}}}
      verdict: Denied
      message: clusterRef is immutable (.name was "dev", now "prod")
    - name: dropping spec frees nothing
      old: {}
      new: {spec: null}
      verdict: Denied
      message: requestRef may not be removed once set
    - name: a reference that is added needs a name
      old: {spec: {clusterRef: null}}
      new: {spec: {clusterRef: {name: null}}}
      verdict: Denied
      field: spec.clusterRef.name
      message: a reference needs a name
    - name: an empty name is none
      new: {spec: {requestRef: {name: ""}}}
      verdict: Denied
      field: spec.requestRef.name
      message: a reference needs a name
---
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata: {name: clusterrequests}
spec:
  base:
    apiVersion: clusters.openmcp.cloud/v1alpha1
    kind: ClusterRequest
    metadata: {name: request, namespace: team-a}
    spec: {purpose: mcp}
  facts:
    - apiVersion: v1
      kind: ConfigMap
      metadata:
        name: operator
        namespace: openmcp-system
        labels: {holdfast.dev/scheduler-config: "true"}
      data:
        10-base: "scheduler: {purposeMappings: {mcp: {template: {spec: {tenancy: Shared}}}, odd: {tenancyCount: 1}}}"
        20-site: "scheduler: {purposeMappings: {mcp: {template: {spec: {tenancy: Exclusive}}}}}"
    - apiVersion: clusters.openmcp.cloud/v1alpha1
      kind: Cluster
      metadata: {name: a, namespace: clusters}
      spec: {purposes: [mcp, batch, mixed, odd], tenancy: Shared}
    - apiVersion: clusters.openmcp.cloud/v1alpha1
      kind: Cluster
      metadata: {name: b, namespace: clusters}
      spec: {purposes: [mixed], tenancy: Exclusive}
  cases:
    - name: the last mapping decides, whatever the Clusters say
      new: {}
      verdict: Allowed
      warnings: []
      admitted: {spec: {waitForClusterDeletion: true}}
    - name: without a mapping the Clusters decide
      new: {spec: {purpose: batch}}
      verdict: Allowed
      admitted: {spec: {waitForClusterDeletion: false}}
    - name: Clusters that disagree decide nothing
      new: {spec: {purpose: mixed}}
      verdict: Allowed
      warnings: [the tenancy of purpose "mixed" is not known]
      admitted: {spec: {waitForClusterDeletion: null}}
    - name: a mapping without a tenancy decides nothing
      new: {spec: {purpose: odd}}
      verdict: Allowed
      warnings: [the tenancy of purpose "odd" is not known]
      admitted: {spec: {waitForClusterDeletion: null}}
    - name: the stored default is carried forward
      old: {spec: {waitForClusterDeletion: false}}
      new: {}
      verdict: Allowed
      admitted: {spec: {waitForClusterDeletion: false}}
    - name: null is absent
      old: {}
      new: {spec: {waitForClusterDeletion: null}}
      verdict: Allowed
    - name: spec is fixed
      old: {}
      new: {spec: {purpose: batch}}
      verdict: Denied
      message: spec is immutable
    - name: a request that was stored without a spec gets its first
      old: {spec: null}
      new: {}
      verdict: Allowed
    - name: a dropped spec is not carried forward in part
      old: {spec: {waitForClusterDeletion: true}}
      new: {spec: null}
      verdict: Denied
      message: 'now unset); hint: create a new ClusterRequest'
    - name: a request without a spec is told of its purpose alone
      new: {spec: null}
      verdict: Denied
      message: purpose is required
      warnings: []
    - name: dropping status frees nothing
      old: {status: {cluster: {name: dev}}}
      new: {}
      subresource: status
      verdict: Denied
      message: cluster may not be removed once set
---
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata: {name: clusters}
spec:
  base:
    apiVersion: clusters.openmcp.cloud/v1alpha1
    kind: Cluster
    metadata: {name: dev, namespace: clusters}
    spec: {profile: small, purposes: [mcp], tenancy: Exclusive}
  facts:
    - apiVersion: clusters.openmcp.cloud/v1alpha1
      kind: ClusterProfile
      metadata: {name: small}
      spec:
        supportedVersions: [{version: 1.23.4}, {version: 1.23.1, deprecated: true}, {version: 1.22.9, deprecated: true}]
  cases:
    - name: the profile is fixed
      old: {}
      new: {spec: {profile: large}}
      verdict: Denied
      message: profile is immutable
      warnings: [ClusterProfile "large" does not exist]
    - {name: an empty profile, new: {spec: {profile: ""}}, verdict: Denied, message: profile is required}
    - {name: no purposes, new: {spec: {purposes: []}}, verdict: Denied, message: at least one purpose}
    - {name: an empty purpose, new: {spec: {purposes: [mcp, ""]}}, verdict: Denied, field: "spec.purposes[1]", message: must not be empty}
    - {name: an unknown tenancy, new: {spec: {tenancy: shared}}, verdict: Denied, message: tenancy must be Exclusive or Shared}
    - name: a broken object can lose its finalizer
      old: {metadata: {finalizers: [example.com/a]}, spec: {purposes: null, tenancy: Private}}
      new: {spec: {purposes: null, tenancy: Private}}
      verdict: Allowed
    - {name: a minor version with a current patch, new: {spec: {kubernetes: {version: "1.23"}}}, verdict: Allowed, warnings: []}
    - {name: a deprecated version, new: {spec: {kubernetes: {version: "1.22"}}}, verdict: Allowed, warnings: [is deprecated]}
    - {name: 1.2 is not 1.23, new: {spec: {kubernetes: {version: "1.2"}}}, verdict: Allowed, warnings: [is not supported]}
    - name: an Exclusive cluster gains a second request
      old: {}
      new: {metadata: {finalizers: [request.clusters.openmcp.cloud/a, request.clusters.openmcp.cloud/b]}}
      verdict: Allowed
      warnings: [more than one request]
    - name: one request twice is one
      new: {metadata: {finalizers: [request.clusters.openmcp.cloud/a, request.clusters.openmcp.cloud/a, example.com/b]}}
      verdict: Allowed
      warnings: []
---
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata: {name: clusterprofiles}
spec:
  base:
    apiVersion: clusters.openmcp.cloud/v1alpha1
    kind: ClusterProfile
    metadata: {name: small}
  cases:
    - {name: five characters, new: {spec: {supportedVersions: [{version: 1.9.0}]}}, verdict: Allowed}
    - name: four characters
      new: {spec: {supportedVersions: [{version: 1.9.0}, {version: "1.31"}]}}
      verdict: Denied
      field: spec.supportedVersions[1].version
      message: at least five characters
---
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata: {name: controlplanes}
spec:
  base:
    apiVersion: core.open-control-plane.io/v2alpha1
    kind: ControlPlane
    metadata: {name: shop, namespace: team-a, labels: {core.openmcp.cloud/purpose: mcp}}
    spec: {iam: {tokens: [{name: a}, {name: b}], oidc: {extraProviders: [{name: a}]}}}
  cases:
    - {name: a token and a provider may share a name, new: {}, verdict: Allowed}
    - name: an empty purpose is none
      old: {metadata: {labels: null}}
      new: {metadata: {labels: {core.openmcp.cloud/purpose: ""}}}
      verdict: Allowed
    - name: the purpose can't be added later
      old: {metadata: {labels: null}}
      new: {}
      verdict: Denied
      message: purpose is immutable
    - name: the purpose names mcp
      new: {metadata: {labels: {core.openmcp.cloud/purpose: workload}}}
      verdict: Denied
      message: must contain "mcp"
    - name: two tokens of one name
      new: {spec: {iam: {tokens: [{name: a}, {name: a}]}}}
      verdict: Denied
      message: "spec.iam.tokens[1].name: name must be unique"
    - name: two providers of one name
      new: {spec: {iam: {oidc: {extraProviders: [{name: a}, {name: a}]}}}}
      verdict: Denied
      message: "extraProviders[1].name: name must be unique"
