- id: holdfast
  name: holdfast check
  description: Refuses a commit that the cluster would refuse
  entry: scripts/pre-commit
  language: script
  # pre-commit matches no deleted file, and a chart's output may hang on a file of any name.
  always_run: true
  # A named file is never passed over, and the objects of other files are facts and CRDs.
  pass_filenames: false
