#!/usr/bin/env bash
# Starts the installation of KubeVirt, CDI and Argo CD, each from its own manifests.
set -euo pipefail
here=$(dirname "$0")
apply() { kubectl apply --server-side "$@"; }

generated=$UPSTREAM_SRC/kubevirt/manifests/generated
kubectl create namespace kubevirt
apply -f "$generated/kv-resource.yaml" -f "$generated/kubevirt-priority-class.yaml"
sed 's/{{.Namespace}}/kubevirt/' "$generated/rbac-operator.authorization.k8s.yaml.in" | apply -f -
kubectl wait --for=condition=Established crd/kubevirts.kubevirt.io
apply -f "$here/kubevirt.yaml"

images=()
for name in operator controller importer cloner apiserver uploadproxy uploadserver; do
  images+=("-$name-image=quay.io/kubevirt/cdi-$name:v1.66.0")
done
kubectl create namespace cdi
"$UPSTREAM_BIN/manifest-generator" -resource-type=operator -namespace=cdi -operator-version=v1.66.0 "${images[@]}" \
  -ovirt-populator-image=none -deploy-cluster-resources=true -pull-policy=IfNotPresent | apply -n cdi -f -
kubectl wait --for=condition=Established crd/cdis.cdi.kubevirt.io
apply -f "$here/cdi.yaml"

# Argo CD's settings go in before its pods start. The lab has no sign-in, notifications or signed commits.
kubectl create namespace argocd
cp -R "$here/argocd" .
cp "$UPSTREAM_SRC/argocd/manifests/install.yaml" argocd
apply -k argocd
