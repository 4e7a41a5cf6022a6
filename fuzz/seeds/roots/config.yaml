apiVersion: holdfast.dev/v1alpha1
kind: Config
exclude: [docs/]
roots:
  - {chart: charts/shop, release: shop, values: [prod.yaml]}
  - {kustomization: prod, apply: server, kubeVersion: "1.36"}
