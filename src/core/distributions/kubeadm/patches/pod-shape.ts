// The fields of a pod, as far as a patch for the scheduler gets them wrong.
import { anything, boolean, int32, int64, list, map, openStruct, string, struct } from '../../../documents/shape.js';

const others = (names: string) => Object.fromEntries(names.split(' ').map((name) => [name, anything]));

export const ENV = list(struct({ name: string, value: string, valueFrom: anything }));

const security = openStruct({ runAsUser: int64, runAsGroup: int64, runAsNonRoot: boolean });

const probe = struct({
  httpGet: struct({ host: string, path: string, scheme: string, ...others('port httpHeaders') }),
  initialDelaySeconds: int32,
  periodSeconds: int32,
  timeoutSeconds: int32,
  failureThreshold: int32,
  successThreshold: int32,
  ...others('exec tcpSocket grpc terminationGracePeriodSeconds'),
});

const container = struct({
  name: string,
  image: string,
  command: list(string),
  args: list(string),
  env: ENV,
  ports: list(openStruct({ containerPort: int32 })),
  resources: struct({ requests: map(anything), limits: map(anything), claims: anything }),
  volumeMounts: list(
    struct({
      name: string,
      mountPath: string,
      readOnly: boolean,
      ...others('subPath subPathExpr mountPropagation recursiveReadOnly'),
    }),
  ),
  securityContext: security,
  startupProbe: probe,
  livenessProbe: probe,
  readinessProbe: probe,
  ...others('workingDir envFrom imagePullPolicy lifecycle resizePolicy restartPolicy restartPolicyRules volumeDevices'),
  ...others('terminationMessagePath terminationMessagePolicy stdin stdinOnce tty'),
});

export const POD = struct({
  metadata: openStruct({ labels: map(string), annotations: map(string) }),
  spec: openStruct({
    containers: list(container),
    initContainers: list(container),
    volumes: list(openStruct({ name: string, hostPath: struct({ path: string, type: string }) })),
    hostNetwork: boolean,
    securityContext: security,
  }),
  ...others('apiVersion kind status'),
});
