# One image for the Argo CD sidecar, the watcher and the container function:
#   docker build --build-arg VERSION=v1.2.3 -t registry.example.com/jumpset:v1.2.3 .
# To build from a mirror, give both bases with --build-arg. This one needs Go 1.26 and a shell.
ARG BUILD_IMAGE=docker.io/library/golang:1.26
# No shell and no libraries; only the public CAs, which a target cluster may use, and the user nobody for kpt.
ARG BASE_IMAGE=gcr.io/distroless/static-debian12:nonroot

FROM --platform=$BUILDPLATFORM $BUILD_IMAGE AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION=dev
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /out/jumpset ./cmd/jumpset

FROM $BASE_IMAGE
COPY --from=build /out/jumpset /usr/local/bin/jumpset
COPY manifests/argocd/plugin.yaml /home/argocd/cmp-server/config/plugin.yaml
# The base image starts in its user's home, which the sidecar's user cannot enter.
WORKDIR /
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/jumpset"]
# kustomize and kpt give a container function no arguments.
CMD ["fn"]
