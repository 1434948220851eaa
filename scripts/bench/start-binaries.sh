#!/usr/bin/env bash
# The least that a script must do to have etcd, kube-apiserver and kube-scheduler up on loopback.
# Usage: start-binaries.sh BIN-DIR CLIENT-PORT PEER-PORT API-PORT SCHEDULER-PORT
set -euo pipefail
bin=$1 client=http://127.0.0.1:$2 peer=http://127.0.0.1:$3 api=$4 scheduler=$5
folder=$(mktemp -d)
trap 'kill -KILL $(jobs -p); wait; rm -rf "$folder"' EXIT
cd "$folder"
await() { until curl --noproxy '*' -fsk -o /dev/null -H 'Authorization: Bearer token' "$1"; do sleep 0.05; done; }

openssl ecparam -name prime256v1 -genkey -noout -out key
echo 'token,admin,admin,system:masters' >tokens
cat >kubeconfig <<END
clusters: [{name: a, cluster: {server: "https://127.0.0.1:$api", insecure-skip-tls-verify: true}}]
users: [{name: a, user: {token: token}}]
contexts: [{name: a, context: {cluster: a, user: a}}]
current-context: a
END

"$bin/etcd" --data-dir etcd --unsafe-no-fsync --heartbeat-interval=5 --election-timeout=50 \
  --listen-client-urls "$client" --advertise-client-urls "$client" --listen-peer-urls "$peer" \
  --initial-advertise-peer-urls "$peer" --initial-cluster "default=$peer" 2>/dev/null &
await "$client/health"
"$bin/kube-apiserver" --etcd-servers "$client" --secure-port "$api" --cert-dir certs --bind-address 127.0.0.1 \
  --advertise-address 127.0.0.1 --endpoint-reconciler-type none --authorization-mode RBAC --token-auth-file tokens \
  --service-cluster-ip-range 10.0.0.0/24 --service-account-key-file key --service-account-signing-key-file key \
  --service-account-issuer https://schedkit.invalid 2>/dev/null &
await "https://127.0.0.1:$api/readyz"
"$bin/kube-scheduler" --kubeconfig kubeconfig --bind-address 127.0.0.1 --secure-port "$scheduler" 2>/dev/null &
await "https://127.0.0.1:$scheduler/readyz"
