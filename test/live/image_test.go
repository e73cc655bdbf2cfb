//go:build live

package live_test

import (
	"fmt"
	"os/exec"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	kustomize "sigs.k8s.io/kustomize/api/types"

	"github.com/jumpset/jumpset/test/cluster"
)

const image = "localhost/jumpset:live"

var imageOverride = []kustomize.Image{{Name: "jumpset", NewName: "localhost/jumpset", NewTag: "live"}}

// These keep podman inside the lab, and ask nothing of systemd or the kernel's overlay.
const (
	containersConf = `[containers]
default_ulimits = ["nofile=1024:1024", "nproc=1024:1024"]
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "none"
lock_type = "file"
[network]
network_config_dir = "` + scratch + `/podman/networks"
`
	storageConf = `[storage]
driver = "vfs"
graphroot = "` + scratch + `/podman/images"
runroot = "` + scratch + `/podman/run"
`
)

// bases makes images in place of the Dockerfile's two. The first borrows the
// machine's shell and Go. The second has distroless's users and home folder.
const bases = `
mkdir -p bases/go/tmp bases/static/{etc,tmp,home/nonroot}
for name in bin lib lib64; do ln -s usr/$name bases/go/$name; done
tar -C bases/go -c . | podman import --change "ENV PATH=$(go env GOROOT)/bin:/usr/bin" --change "ENV GOPROXY=off" \
  --change "ENV GOMODCACHE=$(go env GOMODCACHE)" --change "ENV GOCACHE=$(go env GOCACHE)" - localhost/go

printf '%s\n' root:x:0:0::/root: nobody:x:65534:65534::/: nonroot:x:65532:65532::/home/nonroot: \
  > bases/static/etc/passwd
chmod 1777 bases/static/tmp
chmod 700 bases/static/home/nonroot
chown 65532:65532 bases/static/home/nonroot
tar -C bases/static -c . | podman import --change "USER 65532" --change "WORKDIR /home/nonroot" - localhost/static
`

func (l *lab) buildImage() {
	l.t.Setenv("CONTAINERS_CONF", l.write("podman/containers.conf", []byte(containersConf)))
	l.t.Setenv("CONTAINERS_STORAGE_CONF", l.write("podman/storage.conf", []byte(storageConf)))
	l.run(bases)
	l.run(fmt.Sprintf(`volumes=(-v /usr:/usr:ro)
		for name in GOROOT GOMODCACHE GOCACHE; do volumes+=(-v "$(go env $name):$(go env $name)"); done
		podman build --network=none --pull=never --layers=false "${volumes[@]}" --tag %s \
		  --build-arg VERSION=live --build-arg BUILD_IMAGE=localhost/go --build-arg BASE_IMAGE=localhost/static %q`,
		image, cluster.Root(l.t)))

	// kustomize knows no other engine by name.
	podman, err := exec.LookPath("podman")
	require.NoError(l.t, err)
	l.run("mkdir -p bin; ln -s " + podman + " bin/docker")
}

func imageIsAContainerFunction(l *lab) {
	const overlay = "function/kustomize/overlays/prod"
	l.run("mkdir function; cp -R examples/kustomize examples/kpt function")
	l.write(overlay+"/jumpset.yaml", []byte(strings.Replace(l.read(overlay+"/jumpset.yaml"), "metadata:\n",
		"metadata:\n  annotations:\n    config.kubernetes.io/function: '{container: {image: \""+image+"\"}}'\n", 1)))
	built := l.run("kustomize build --enable-alpha-plugins " + overlay)
	assert.Equal(l.t, 2, strings.Count(built, "\nkind: VirtualMachine\n"))
	assert.NotContains(l.t, built, "kind: ExporterSet")

	l.run("KPT_FN_RUNTIME=podman kpt fn eval --image-pull-policy never --image " + image + " function/kpt")
	assert.Contains(l.t, l.run("ls function/kpt/generated/target/my-vms"), "virtualmachine_fedora-2.yaml")
	assert.Contains(l.t, l.run("podman run --rm --network=none --read-only "+image+" version"), "live")
}
