#!/usr/bin/env bash
# Installs the real programs that the linter, the e2e tests and the benchmarks
# run, and prints the folder they are in. Needs micromamba, and kpt on PATH or
# in apt's sources.
set -euo pipefail

packages=(
  etcd
  golangci-lint=2.12.2
  kubernetes-client=1.34.3
  kubernetes-helm=4.2.0
  kubernetes-server=1.34.3
  kustomize=5.8.1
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

if ! command -v kpt >/dev/null && ! { apt-get update && apt-get install --yes google-cloud-cli-kpt; } >&2; then
  echo "kpt is needed on PATH: see https://kpt.dev/installation" >&2
  exit 1
fi

echo "$prefix/bin"
