apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: kubernetes-deployments
spec:
  match: {group: apps, kind: Deployment, resource: deployments}
  checkOnly: true
  fields:
    - path: spec.selector
      change: Never
      hint: add new labels to the template alone, or recreate the Deployment
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: kubernetes-replicasets
spec:
  match: {group: apps, kind: ReplicaSet, resource: replicasets}
  checkOnly: true
  fields:
    - path: spec.selector
      change: Never
      hint: add new labels to the template alone, or recreate the ReplicaSet
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: kubernetes-daemonsets
spec:
  match: {group: apps, kind: DaemonSet, resource: daemonsets}
  checkOnly: true
  fields:
    - path: spec.selector
      change: Never
      hint: add new labels to the template alone, or recreate the DaemonSet
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: kubernetes-statefulsets
spec:
  match: {group: apps, kind: StatefulSet, resource: statefulsets}
  checkOnly: true
  fields:
    - path: spec.selector
      change: Never
      hint: add new labels to the template alone, or recreate the StatefulSet after `kubectl delete --cascade=orphan`
    - path: spec.serviceName
      change: Never
      hint: &hint recreate the StatefulSet after `kubectl delete --cascade=orphan`, which leaves its Pods running
    - {path: spec.podManagementPolicy, change: Never, hint: *hint}
    - path: spec.volumeClaimTemplates
      change: Never
      hint: change the claims themselves, or recreate the StatefulSet after `kubectl delete --cascade=orphan`
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: kubernetes-controllerrevisions
spec:
  match: {group: apps, kind: ControllerRevision, resource: controllerrevisions}
  checkOnly: true
  fields:
    - {path: data, change: Never, hint: make another revision}
