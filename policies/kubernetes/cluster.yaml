apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: kubernetes-rolebindings
spec:
  match: {group: rbac.authorization.k8s.io, kind: RoleBinding, resource: rolebindings}
  checkOnly: true
  fields:
    - path: roleRef
      change: Never
      hint: give the RoleBinding a new name, or recreate it
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: kubernetes-clusterrolebindings
spec:
  match: {group: rbac.authorization.k8s.io, kind: ClusterRoleBinding, resource: clusterrolebindings}
  checkOnly: true
  fields:
    - path: roleRef
      change: Never
      hint: give the ClusterRoleBinding a new name, or recreate it
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: kubernetes-priorityclasses
spec:
  match: {group: scheduling.k8s.io, kind: PriorityClass, resource: priorityclasses}
  checkOnly: true
  fields:
    - {path: value, change: Never, hint: &hint "recreate the PriorityClass; running Pods keep the priority that they have"}
    - {path: preemptionPolicy, change: Never, hint: *hint}
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: kubernetes-events
spec:
  match: {group: events.k8s.io, kind: Event, resource: events}
  checkOnly: true
  fields:
    - path: .
      change: Never
      except: [metadata, series]
      message: an Event is immutable but for its series
      hint: create another Event
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: kubernetes-runtimeclasses
spec:
  match: {group: node.k8s.io, kind: RuntimeClass, resource: runtimeclasses}
  checkOnly: true
  fields:
    - {path: handler, change: Never, hint: "give the RuntimeClass a new name, or recreate it"}
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: kubernetes-resourcequotas
spec:
  match: {kind: ResourceQuota, resource: resourcequotas}
  checkOnly: true
  fields:
    - path: spec.scopes
      changeRule: self != null && oldSelf != null && self.all(it, it in oldSelf) && oldSelf.all(it, it in self)
      message: scopes is immutable
      hint: recreate the ResourceQuota, or use spec.scopeSelector, which may change
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: kubernetes-nodes
spec:
  match: {kind: Node, resource: nodes}
  checkOnly: true
  fields:
    - {path: spec.podCIDR, change: SetOnce, hint: &hint "drain and delete the Node, and let it register again"}
    - {path: spec.podCIDRs, change: SetOnce, hint: *hint}
    - {path: spec.providerID, change: SetOnce, hint: *hint}
    - {path: spec.externalID, change: Never, hint: *hint}
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: kubernetes-customresourcedefinitions
spec:
  match: {group: apiextensions.k8s.io, kind: CustomResourceDefinition, resource: customresourcedefinitions}
  checkOnly: true
  fields:
    - path: spec.scope
      change: Never
      hint: &hint make a CRD of another name and move the objects to it, since deleting this one deletes them all
    - {path: spec.names.kind, change: Never, hint: *hint}
    # Without the cluster's own list, only the storage version is sure to be on it.
    - path: spec.versions
      changeRule: >-
        self != null && oldSelf.all(old, self.exists(new, new.name == old.name)
          || old.storage != true && !(old.name in oldObject.status.?storedVersions.orValue([])))
      messageExpression: '"a version in status.storedVersions must stay in spec.versions"'
      hint: "set `served: false`, migrate the stored objects, take the version out of the status, then remove it"
    - path: spec.versions
      when: "!has(oldObject.status.storedVersions)"
      changeRule: self == null || oldSelf.all(old, old.storage == true || self.exists(new, new.name == old.name))
      action: Warn
      messageExpression: '"a version can be removed only if it is not in status.storedVersions"'
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: kubernetes-clustertrustbundles
spec:
  match: {group: certificates.k8s.io, kind: ClusterTrustBundle, resource: clustertrustbundles}
  checkOnly: true
  fields:
    - {path: spec.signerName, change: Never, hint: make a bundle that is named after the other signer}
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: kubernetes-podcertificaterequests
spec:
  match: {group: certificates.k8s.io, kind: PodCertificateRequest, resource: podcertificaterequests}
  checkOnly: true
  fields:
    - {path: spec, change: Never, hint: make another request}
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: kubernetes-storageversionmigrations
spec:
  match: {group: storagemigration.k8s.io, kind: StorageVersionMigration, resource: storageversionmigrations}
  checkOnly: true
  fields:
    - {path: spec, change: Never, hint: give the StorageVersionMigration a new name}
