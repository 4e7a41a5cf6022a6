# Model-written. tests/cluster/schemas/built_in.rs replays these cases on a real API server.
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata:
  name: services
spec:
  base:
    apiVersion: v1
    kind: Service
    metadata: {name: web}
    spec: {selector: {app: web}, ports: [{port: 80}]}
  cases:
    - name: the address changes
      old: {spec: {clusterIP: 10.96.0.21}}
      new: {spec: {clusterIP: 10.96.0.22}}
      verdict: Denied
      message: may not change once set
    - name: the address is dropped and so kept
      old: {spec: {clusterIP: 10.96.0.23}}
      new: {}
      verdict: Allowed
      warnings: []
    - name: the Service becomes headless
      old: {}
      new: {spec: {clusterIP: None}}
      verdict: Denied
      message: may not change once set
    - name: an address is written down
      old: {}
      new: {spec: {clusterIP: 10.96.0.24}}
      verdict: Allowed
      warnings: [the address that the cluster gave]
    - name: a headless Service gets a selector
      old: {spec: {clusterIP: None, selector: null}}
      new: {spec: {clusterIP: None}}
      verdict: Allowed
      warnings: [only on a dual-stack cluster]
    - name: ExternalName frees the address
      old: {spec: {clusterIP: 10.96.0.25}}
      new: {spec: {type: ExternalName, externalName: example.com}}
      verdict: Allowed
      warnings: []
    - name: an ExternalName becomes headless
      old: {spec: {type: ExternalName, externalName: example.com}}
      new: {spec: {clusterIP: None}}
      verdict: Allowed
      warnings: []
    - name: only clusterIPs changes
      old: {spec: {clusterIP: 10.96.0.26, clusterIPs: [10.96.0.26]}}
      new: {spec: {clusterIP: 10.96.0.26, clusterIPs: [10.96.0.27]}}
      verdict: Denied
      message: clusterIPs may not change
    - name: the family changes
      old: {spec: {ipFamilies: [IPv4]}}
      new: {spec: {ipFamilies: [IPv6]}}
      verdict: Denied
      message: ipFamilies may not change
    - name: a LoadBalancer gets a class
      old: {spec: {type: LoadBalancer}}
      new: {spec: {type: LoadBalancer, loadBalancerClass: example.com/a}}
      verdict: Denied
      message: loadBalancerClass is immutable
    - name: the class comes with the type
      old: {}
      new: {spec: {type: LoadBalancer, loadBalancerClass: example.com/a}}
      verdict: Allowed
      warnings: []
    - name: the class goes with the type
      old: {spec: {type: LoadBalancer, loadBalancerClass: example.com/a}}
      new: {}
      verdict: Allowed
      warnings: []
    - name: the health port changes
      old: {spec: {type: LoadBalancer, externalTrafficPolicy: Local, healthCheckNodePort: 30001}}
      new: {spec: {type: LoadBalancer, externalTrafficPolicy: Local, healthCheckNodePort: 30002}}
      verdict: Denied
      message: healthCheckNodePort is immutable
    - name: the health port is dropped and so kept
      old: {spec: {type: LoadBalancer, externalTrafficPolicy: Local, healthCheckNodePort: 30003}}
      new: {spec: {type: LoadBalancer, externalTrafficPolicy: Local}}
      verdict: Allowed
      warnings: []
    - name: a health port is written down
      old: {spec: {type: LoadBalancer, externalTrafficPolicy: Local}}
      new: {spec: {type: LoadBalancer, externalTrafficPolicy: Local, healthCheckNodePort: 30004}}
      verdict: Allowed
      warnings: [the port that the cluster gave]
---
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata:
  name: endpointslices
spec:
  base:
    apiVersion: discovery.k8s.io/v1
    kind: EndpointSlice
    metadata: {name: web}
    addressType: IPv4
  cases:
    - name: the address type changes
      old: {}
      new: {addressType: IPv6}
      verdict: Denied
      message: addressType is immutable
---
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata:
  name: ingressclasses
spec:
  base:
    apiVersion: networking.k8s.io/v1
    kind: IngressClass
    metadata: {name: web}
    spec: {controller: example.com/a}
  cases:
    - name: the controller changes
      old: {}
      new: {spec: {controller: example.com/b}}
      verdict: Denied
      message: controller is immutable
---
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata:
  name: ipaddresses
spec:
  base:
    apiVersion: networking.k8s.io/v1
    kind: IPAddress
    metadata: {name: 192.0.2.1}
    spec: {parentRef: {resource: services, name: a}}
  cases:
    - name: the parent changes
      old: {}
      new: {spec: {parentRef: {name: b}}}
      verdict: Denied
      message: is immutable
---
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata:
  name: servicecidrs
spec:
  base:
    apiVersion: networking.k8s.io/v1
    kind: ServiceCIDR
    metadata: {name: web}
    spec: {cidrs: [192.0.2.0/24]}
  cases:
    - name: the range changes
      old: {}
      new: {spec: {cidrs: [192.0.2.0/25]}}
      verdict: Denied
      message: cidrs is immutable
    - name: a second family is added
      old: {}
      new: {spec: {cidrs: [192.0.2.0/24, "2001:db8::/112"]}}
      verdict: Allowed
      warnings: []
