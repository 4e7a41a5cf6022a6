# holdfast.yaml is the output of `holdfast install --dry-run`, and a test holds it so.
# Set your image in an overlay: images: [{name: holdfast, newName: registry.example.com/holdfast}]
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - holdfast.yaml
