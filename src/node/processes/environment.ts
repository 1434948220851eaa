/** A Kubernetes binary sees nothing of the caller's environment, so no variable can point it at a cluster. */
export const CLEAN_ENVIRONMENT = { PATH: '/usr/local/bin:/usr/bin:/bin' };

/** A caller's environment, for a tool that needs it, without what could point the tool at a cluster. */
export function withoutCluster(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !/^(KUBERNETES_|KUBECONFIG$|HELM_KUBE)/.test(name)));
}
