# Model-written. tests/cluster/schemas/built_in.rs replays these cases on a real API server.
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata:
  name: resourceclaims
spec:
  base:
    apiVersion: resource.k8s.io/v1
    kind: ResourceClaim
    metadata: {name: web}
    spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu}}]}}
  cases:
    - name: the count changes
      old: {}
      new: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu, count: 2}}]}}}
      verdict: Denied
      message: is immutable
    - name: the default count is spelled out
      old: {}
      new: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu, count: 1}}]}}}
      verdict: Allowed
---
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata:
  name: resourceclaimtemplates
spec:
  base:
    apiVersion: resource.k8s.io/v1
    kind: ResourceClaimTemplate
    metadata: {name: web}
    spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu}}]}}}
  cases:
    - name: the count changes
      old: {}
      new: {spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu, count: 2}}]}}}}
      verdict: Denied
      message: is immutable
---
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata:
  name: resourceslices
spec:
  base:
    apiVersion: resource.k8s.io/v1
    kind: ResourceSlice
    metadata: {name: web}
    spec: {driver: example.com, nodeName: a, pool: {name: a, generation: 1, resourceSliceCount: 1}}
  cases:
    - name: the driver changes
      old: {}
      new: {spec: {driver: example.org}}
      verdict: Denied
      message: driver is immutable
    - name: the node changes
      old: {}
      new: {spec: {nodeName: b}}
      verdict: Denied
      message: nodeName is immutable
    - name: the pool changes
      old: {}
      new: {spec: {pool: {name: b}}}
      verdict: Denied
      message: name is immutable
