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
  # For the drivers. The Python is that of Jumpstarter's image.
  python=3.14 aiohttp=3.13 anyio=4 pyyaml=6
  mypy=1.20.0 pytest=9.1.1 ruff=0.16.9 trustme=1.2.1 types-pyyaml=6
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

# build NAME PACKAGE VERSION is for programs whose own go.mod `go install` refuses.
build() {
  [[ -e $prefix/bin/$1 ]] || (
    mkdir -p "$prefix/modules/$1"
    cd "$prefix/modules/$1"
    echo "module $1" >go.mod
    go get "$2@$3"
    CGO_ENABLED=0 go build -tags remove_all_sd -o "$prefix/bin/$1" "$2"
  ) >&2
}

# conda-forge ends at etcd 3.4, with which an API server can neither stream a list nor
# serve a consistent one from its cache.
build etcd go.etcd.io/etcd/server/v3 v3.6.5
# Its Prometheus comes without this. The tag above leaves out every cloud's client.
build promtool github.com/prometheus/prometheus/cmd/promtool v0.316.0

# conda-forge has no kpt.
if ! PATH=$prefix/bin:$PATH command -v kpt >/dev/null; then
  CGO_ENABLED=0 GOBIN=$prefix/bin go install github.com/kptdev/kpt@v1.0.0-beta.61 >&2
fi

echo "$prefix/bin"
