apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: v1.34.3
networking:
  podSubnet: 10.244.0.0/16
scheduler:
  extraArgs:
    # The security baseline asks for this.
    - name: profiling
      value: 'false'
    - name: v
      value: '2'
