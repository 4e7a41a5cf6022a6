- id: holdfast
  name: holdfast check
  description: Refuses a commit that changes an immutable Kubernetes field
  entry: holdfast check --git-base HEAD
  language: rust
  files: \.(ya?ml|json)$
  # A named file is never passed over, and the objects of other files are facts and CRDs.
  pass_filenames: false
