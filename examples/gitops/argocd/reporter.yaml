apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: reporter
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/platform/fleet.git
    path: apps/reporter
  destination:
    server: https://kubernetes.default.svc
    namespace: observability
