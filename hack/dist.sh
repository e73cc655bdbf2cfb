#!/usr/bin/env bash
# Builds the release archives and their checksums. `make dist` runs it, and takes VERSION, PLATFORMS and DIST.
set -euo pipefail
cd "$(dirname "$0")/.."

version=${VERSION:-$(git describe --tags --always --dirty)}
platforms=${PLATFORMS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64}
dist=${DIST:-dist}

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

archives=()
for platform in $platforms; do
  name=jumpset_${version}_${platform/\//_}
  mkdir "$stage/$name"
  CGO_ENABLED=0 GOOS=${platform%/*} GOARCH=${platform#*/} \
    go build -trimpath -ldflags "-s -w -X main.version=$version" -o "$stage/$name/jumpset" ./cmd/jumpset
  cp -R LICENSE ./*.md docs examples manifests "$stage/$name"
  rm "$stage/$name"/manifests/*.go
  # Helm wants a semantic version, which a bare commit is not.
  if [[ $version =~ ^v([0-9]+\.[0-9]+\.[0-9]+.*) ]]; then
    sed "s/^version: .*/version: ${BASH_REMATCH[1]}/" manifests/helm/jumpset/Chart.yaml >"$stage/$name/manifests/helm/jumpset/Chart.yaml"
  fi
  tar -C "$stage" --owner=0 --group=0 --numeric-owner -czf "$stage/$name.tar.gz" "$name"
  archives+=("$name.tar.gz")
done

# Only now, so that a failed build leaves no partial release.
mkdir -p "$dist"
(cd "$stage" && shasum -a 256 "${archives[@]}" >checksums.txt)
mv "$stage"/*.tar.gz "$stage/checksums.txt" "$dist"
cat "$dist/checksums.txt"
