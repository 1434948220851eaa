- id: schedkit
  name: schedkit check
  description: Find what will break in kube-scheduler setups and controller RBAC
  entry: schedkit check
  language: node
  # A setup spans files, so the folders in `args` (default: the whole repository) are checked together.
  pass_filenames: false
  files: '(?i)\.(ya?ml|json|service|conf)$'
