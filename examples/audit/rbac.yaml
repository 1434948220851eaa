apiVersion: v1
kind: ServiceAccount
metadata:
  name: reloader
  namespace: shop
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: reloader
  namespace: shop
rules:
  - apiGroups: ['']
    resources: [configmaps, secrets]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: ['*']
  - apiGroups: ['']
    resources: [events]
    verbs: [create, patch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: reloader
  namespace: shop
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: reloader
subjects:
  - kind: ServiceAccount
    name: reloader
    namespace: shop
