#!/bin/sh
# Prints a kubeconfig for one of the identities in this folder. It uses kubectl's
# current context, which must be the target cluster's.
#
#   kubeconfig.sh NAMESPACE drivers|watcher [SERVER]
#
# SERVER is the API server's URL as the management cluster's pods reach it, if
# that is not the context's.
set -eu
usage="usage: $0 NAMESPACE drivers|watcher [SERVER]"
namespace=${1:?$usage}
account=jumpset-${2:?$usage}

cluster() { kubectl config view --minify --flatten -o "jsonpath={.clusters[0].cluster.$1}"; }
server=${3:-$(cluster server)}
ca=$(cluster certificate-authority-data)
token=$(kubectl get secret -n "$namespace" "$account-token" -o 'go-template={{or .data.token "" | base64decode}}')
if [ -z "$token" ]; then
  echo "Secret $account-token has no token yet; try again in a moment" >&2
  exit 1
fi

cat <<END
apiVersion: v1
kind: Config
current-context: target
contexts:
  - {name: target, context: {cluster: target, user: $account, namespace: "$namespace"}}
clusters:
  - {name: target, cluster: {server: "$server", certificate-authority-data: "$ca"}}
users:
  - {name: $account, user: {token: "$token"}}
END
