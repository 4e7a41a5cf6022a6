resources: [web.yaml, uploads.yaml]
