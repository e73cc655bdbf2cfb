#!/usr/bin/env bash
# Installs the real programs that the linter, the e2e tests and the benchmarks
# run, and prints the folder they are in. That is the user's cache: it changes
# nothing else. Needs micromamba and Go.
set -euo pipefail

packages=(
  actionlint=1.7.12
  golangci-lint=2.12.2
  kubernetes-client=1.34.3
  kubernetes-helm=4.2.0
  kubernetes-server=1.34.3
  kustomize=5.8.1
  prometheus=2.34.0
)
prefix=${XDG_CACHE_HOME:-$HOME/.cache}/jumpset/tools-$(echo "${packages[*]}" | cksum | cut -d' ' -f1)

if [[ ! -e $prefix/complete ]]; then
  if ! command -v micromamba >/dev/null; then
    echo "micromamba is needed to install ${packages[*]}: see https://mamba.readthedocs.io" >&2
    exit 1
  fi
  rm -rf "$prefix"
  micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "${packages[@]}" >&2
  touch "$prefix/complete"
fi

# conda-forge ends at etcd 3.4, with which an API server can neither stream a list nor
# serve a consistent one from its cache. `go install` refuses etcd's own go.mod.
if [[ ! -e $prefix/bin/etcd ]]; then
  mkdir -p "$prefix/etcd-module"
  (
    cd "$prefix/etcd-module"
    echo "module etcd" >go.mod
    go get go.etcd.io/etcd/server/v3@v3.6.5
    CGO_ENABLED=0 go build -o "$prefix/bin/etcd" go.etcd.io/etcd/server/v3
  ) >&2
fi

# conda-forge has no kpt.
if ! PATH=$prefix/bin:$PATH command -v kpt >/dev/null; then
  CGO_ENABLED=0 GOBIN=$prefix/bin go install github.com/kptdev/kpt@v1.0.0-beta.61 >&2
fi

echo "$prefix/bin"
