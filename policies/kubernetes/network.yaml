apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: kubernetes-services
spec:
  match: {kind: Service, resource: services}
  checkOnly: true
  fields:
    # An address that the new manifest leaves out has been kept by now.
    - path: spec.clusterIP
      when: oldObject.spec.type != "ExternalName" && object.spec.type != "ExternalName"
      changeRule: oldSelf == null && self != "None"
      message: clusterIP may not change once set
      hint: &hint recreate the Service
    - path: spec.clusterIP
      when: oldObject.spec.type != "ExternalName" && object.spec.type != "ExternalName"
      changeRule: oldSelf != null || self == "None"
      action: Warn
      message: clusterIP must be the address that the cluster gave the Service
    # A second family may be added or removed.
    - path: spec.clusterIPs
      when: object.spec.?clusterIP.orValue("") == oldObject.spec.?clusterIP.orValue("")
      changeRule: self == null || oldSelf == null || self.all(index, it, index >= size(oldSelf) || it == oldSelf[index])
      message: clusterIPs may not change once set
      hint: *hint
    - path: spec.ipFamilies
      when: '[object, oldObject].exists(it, it.spec.?clusterIP.orValue("") != "None" || has(it.spec.selector))'
      changeRule: self == null || oldSelf == null || self[0] == oldSelf[0]
      message: the first of ipFamilies may not change once set
      hint: *hint
    # A headless Service without a selector is stored as one that needs both families.
    - path: spec.selector
      when: object.spec.?ipFamilyPolicy.orValue("") == "RequireDualStack" && oldObject.spec.?clusterIP.orValue("") == "None"
      changeRule: oldSelf != null
      action: Warn
      message: the stored ipFamilyPolicy RequireDualStack admits a selector only on a dual-stack cluster
      hint: "set `ipFamilyPolicy: SingleStack`"
    - path: spec.loadBalancerClass
      change: Never
      when: oldObject.spec.type == "LoadBalancer" && object.spec.type == "LoadBalancer"
      hint: *hint
    - path: spec.healthCheckNodePort
      change: SetOnce
      hint: *hint
      when: &checks-health >-
        [object, oldObject].all(it, it.spec.type == "LoadBalancer" && it.spec.externalTrafficPolicy == "Local")
    - path: spec.healthCheckNodePort
      when: *checks-health
      changeRule: oldSelf != null
      action: Warn
      message: healthCheckNodePort must be the port that the cluster gave the Service
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: kubernetes-endpointslices
spec:
  match: {group: discovery.k8s.io, kind: EndpointSlice, resource: endpointslices}
  checkOnly: true
  fields:
    - {path: addressType, change: Never, hint: "give the EndpointSlice a new name, or recreate it"}
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: kubernetes-ingressclasses
spec:
  match: {group: networking.k8s.io, kind: IngressClass, resource: ingressclasses}
  checkOnly: true
  fields:
    - {path: spec.controller, change: Never, hint: "recreate the IngressClass, which leaves its Ingresses alone"}
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: kubernetes-ipaddresses
spec:
  match: {group: networking.k8s.io, kind: IPAddress, resource: ipaddresses}
  checkOnly: true
  fields:
    - {path: spec.parentRef, change: Never, hint: recreate the IPAddress}
---
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: kubernetes-servicecidrs
spec:
  match: {group: networking.k8s.io, kind: ServiceCIDR, resource: servicecidrs}
  checkOnly: true
  fields:
    - path: spec.cidrs
      changeRule: self != null && oldSelf != null && size(self) > size(oldSelf) && self[0] == oldSelf[0]
      message: cidrs is immutable, but for adding a second family
      hint: add another ServiceCIDR, and delete this one once its addresses are free
