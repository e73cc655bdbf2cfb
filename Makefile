# One static binary everywhere; it also lets all targets share one build cache.
export CGO_ENABLED := 0

# Puts the real kube-apiserver, etcd, kustomize and the rest on PATH.
WITH_TOOLS = tools=$$(hack/tools.sh) && PATH=$$tools:$$PATH

.PHONY: build test race drivers soak e2e live lint generate bench

build:
	go build -o bin/jumpset ./cmd/jumpset

test:
	go test ./...

race:
	CGO_ENABLED=1 go test -race ./watcher/internal/simulation -histories 100
	CGO_ENABLED=1 go test -race $$(go list ./watcher/... | grep -v /simulation)

drivers:
	$(WITH_TOOLS) && cd internal/drivers && python -B -m pytest -q -p no:cacheprovider

# make soak HISTORIES=1 SEED=7 prints every write of one history.
HISTORIES ?= 100000
SEED ?= 0
soak:
	GOGC=800 go test -count=1 -v -timeout 0 ./watcher/internal/simulation -histories $(HISTORIES) -seed $(SEED)

# make e2e RUN=TestExamples runs some of them. The scenarios mostly wait, so more run at once than there are cores.
e2e:
	$(WITH_TOOLS) go test -tags e2e -count=1 -p 1 -parallel 8 -timeout 60m -run '$(RUN)' ./test/e2e/...

# The real Argo CD, Jumpstarter, KubeVirt and CDI, on a real node and on stand-ins; see docs/contributing/testing.md.
# make live RUN=Node runs one lab, and RUN=Live/kubevirt some of the other.
live:
	go mod download # the image is built with no network
	$(WITH_TOOLS) go test -tags live -count=1 -v -parallel 3 -timeout 2h -run '$(RUN)' ./test/live

# The linter's cache remembers files by their full path, so checkouts cannot share one.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/bin/lint-cache
lint:
	@unformatted=$$(gofmt -l .) && test -z "$$unformatted" || { echo "run gofmt -w on: $$unformatted"; exit 1; }
	$(WITH_TOOLS) golangci-lint run ./...
	$(WITH_TOOLS) actionlint .github/workflows/*.yaml examples/ci/*.yaml
	$(WITH_TOOLS) && cd internal/drivers && ruff check --no-cache . ../../test/live && ruff format --no-cache --check . ../../test/live
	$(WITH_TOOLS) && cd internal/drivers && mypy --cache-dir $(CURDIR)/bin/mypy-cache

# Rewrites golden files and everything else that is generated from the code.
generate:
	go run sigs.k8s.io/controller-tools/cmd/controller-gen@v0.23.0 object paths=./internal/jumpstarter
	unzip -Z1 "$$(go env GOROOT)/lib/time/zoneinfo.zip" | LC_ALL=C sort >internal/contract/zones.txt
	UPDATE=1 go test -count=1 -run 'Golden|Current' ./...

# make bench BENCH=Render runs some of them.
BENCH ?= .
bench:
	$(WITH_TOOLS) go test -tags e2e -p 1 -timeout 40m -run '^$$' -bench '$(BENCH)' -benchtime 1x ./test/e2e/...

# make dist VERSION=v1.2.3 PLATFORMS=linux/amd64 builds some of the archives.
.PHONY: dist
dist:
	hack/dist.sh
