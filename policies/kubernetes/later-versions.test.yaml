# Model-written, from Kubernetes' source. These hold only for versions later than the server that the tests run.
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata:
  name: suspended-jobs
spec:
  base:
    apiVersion: batch/v1
    kind: Job
    metadata: {name: web}
    spec:
      suspend: true
      template:
        spec: {restartPolicy: Never, containers: [{name: app, image: "web:1"}]}
  cases:
    - name: a Job that has stopped gets more to run with
      old: {status: {startTime: "2025-01-01T00:00:00Z", conditions: [{type: Suspended, status: "True"}]}}
      new: &larger {spec: {template: {spec: {containers: [{name: app, image: "web:1", resources: {limits: {cpu: "2"}}}]}}}}
      verdict: Allowed
      warnings: []
    - name: a Job that still has Pods gets more to run with
      old: {status: {active: 1, startTime: "2025-01-01T00:00:00Z", conditions: [{type: Suspended, status: "True"}]}}
      new: *larger
      verdict: Denied
      message: is immutable
---
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata:
  name: later-kinds
spec:
  cases:
    - name: a CSINode's limit changes
      old: {apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: web}, spec: {drivers: [{name: a, nodeID: one}]}}
      new: {apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: web}, spec: {drivers: [{name: a, nodeID: one, allocatable: {count: 3}}]}}
      verdict: Allowed
    - name: a bundle's signer changes
      old: {apiVersion: certificates.k8s.io/v1, kind: ClusterTrustBundle, metadata: {name: web}, spec: {}}
      new: {apiVersion: certificates.k8s.io/v1, kind: ClusterTrustBundle, metadata: {name: web}, spec: {signerName: example.com/ca}}
      verdict: Denied
      message: signerName is immutable
    - name: a request is made for another Pod
      old: {apiVersion: certificates.k8s.io/v1, kind: PodCertificateRequest, metadata: {name: web}, spec: {podName: a}}
      new: {apiVersion: certificates.k8s.io/v1, kind: PodCertificateRequest, metadata: {name: web}, spec: {podName: b}}
      verdict: Denied
      message: spec is immutable
    - name: a migration names another resource
      old: {apiVersion: storagemigration.k8s.io/v1, kind: StorageVersionMigration, metadata: {name: web}, spec: {resource: {resource: secrets}}}
      new: {apiVersion: storagemigration.k8s.io/v1, kind: StorageVersionMigration, metadata: {name: web}, spec: {resource: {resource: pods}}}
      verdict: Denied
      message: spec is immutable
