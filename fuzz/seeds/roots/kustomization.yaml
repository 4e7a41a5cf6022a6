resources: [../base, "https://example.com/a/b.git//c?ref=v1"]
patches: [{path: patch.yaml, target: {kind: Job}}]
configMapGenerator: [{name: a, files: [k=v.txt]}]
