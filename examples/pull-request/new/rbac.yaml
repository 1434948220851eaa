apiVersion: v1
kind: ServiceAccount
metadata: { name: backup, namespace: ops }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: backup-reader }
rules:
  - apiGroups: ['']
    resources: [persistentvolumeclaims]
    verbs: [delete, get, list]
  - apiGroups: ['']
    resources:
      - configmaps
      - secrets
    verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: backup-reader }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: backup-reader }
subjects:
  - { kind: ServiceAccount, name: backup, namespace: ops }
