import { toolsPath } from './real.js';

export const withTools = { env: { PATH: toolsPath } };

const RBAC = 'apiVersion: rbac.authorization.k8s.io/v1';

/** A project in kubebuilder's layout, which has no finding. */
export const project = {
  'config/default/kustomization.yaml': `namespace: shop-system
namePrefix: shop-
resources:
- ../rbac
- ../manager
`,
  'config/rbac/kustomization.yaml': `resources:
- account.yaml
- role.yaml
- binding.yaml
`,
  'config/rbac/account.yaml': `apiVersion: v1
kind: ServiceAccount
metadata:
  name: controller
  namespace: system
`,
  'config/rbac/role.yaml': `${RBAC}
kind: ClusterRole
metadata:
  name: manager
rules:
- apiGroups: [apps]
  resources: [deployments]
  verbs:
  - get
  - list
# The pods of those.
- apiGroups: [""]
  resources: [pods]
  verbs:
  - get
  - watch
`,
  'config/rbac/binding.yaml': `${RBAC}
kind: ClusterRoleBinding
metadata:
  name: manager-binding
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: manager
subjects:
- kind: ServiceAccount
  name: controller
  namespace: system
`,
  'config/manager/kustomization.yaml': 'resources: [manager.yaml]\n',
  'config/manager/manager.yaml': `apiVersion: apps/v1
kind: Deployment
metadata:
  name: operator
  namespace: system
spec:
  selector: {matchLabels: {app: operator}}
  template:
    metadata: {labels: {app: operator}}
    spec:
      serviceAccountName: controller
      containers:
      - name: main
        image: example.test/operator:1
        args: [--first]
`,
};

/** The files with a text replaced in one of them. */
export function changed(name, from, to, files = project) {
  const path = Object.keys(files).find((each) => each.endsWith(name));
  if (!files[path].includes(from)) throw new Error(`${name} lacks ${from}`);
  return { ...files, [path]: files[path].replace(from, to) };
}
