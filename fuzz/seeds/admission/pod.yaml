apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: p}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: ["*"], operations: ["*"], resources: [pods]}]}
  variables: [{name: c, expression: object.spec.containers}]
  validations: [{expression: "variables.c.all(c, has(c.resources.limits))", messageExpression: "'no ' + request.name"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: p}
spec: {policyName: p, validationActions: [Deny]}
---
apiVersion: v1
kind: Pod
metadata: {name: a}
spec: {containers: [{name: a, image: "a:1", ports: [{containerPort: 80}], resources: {limits: {cpu: 0.5}}}], volumes: [{name: v}]}
---
apiVersion: v1
kind: Pod
metadata: {generateName: a-, labels: {a: b}}
spec: {containers: [{name: a, image: a, livenessProbe: {httpGet: {port: http}}}], tolerations: [{key: a}]}
