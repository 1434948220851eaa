apiVersion: controlplane.cluster.x-k8s.io/v1alpha1
kind: KamajiControlPlane
metadata:
  name: blue
  namespace: tenant-blue
spec:
  version: 1.34.3
  scheduler:
    extraArgs:
      - --config=/etc/scheduler/scheduler.yaml
    extraVolumeMounts:
      - name: settings
        mountPath: /etc/scheduler
  deployment:
    extraVolumes:
      - name: settings
        configMap:
          name: blue-scheduler
