//go:build live

package live_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/jumpset/jumpset/test/cluster"
)

const (
	// docsImage is jumpset's, as the docs name it.
	docsImage     = "registry.example.com/jumpset:v1.2.3"
	releasedImage = "quay.io/jumpstarter-dev/jumpstarter:0.9.0"
	// mainImage has Jumpstarter's main branch.
	mainImage = "quay.io/jumpstarter-dev/jumpstarter:main"
	// guideImage is the one that the pool of Jumpstarter's guide names.
	guideImage = "quay.io/jumpstarter-dev/jumpstarter-kubevirt:latest"
	// diskImage is the container disk that `jumpset init` names.
	diskImage = "quay.io/containerdisks/fedora:42"

	ociPrefix    = "application/vnd.oci.image."
	manifestType = ociPrefix + "manifest.v1+json"
)

// These are the parts of the OCI image format that the lab writes.
type (
	descriptor struct {
		MediaType string `json:"mediaType"`
		Digest    string `json:"digest"`
		Size      int64  `json:"size"`
	}
	manifest struct {
		SchemaVersion int          `json:"schemaVersion"`
		MediaType     string       `json:"mediaType"`
		Config        descriptor   `json:"config"`
		Layers        []descriptor `json:"layers"`
	}
	imageConfig struct {
		Architecture string  `json:"architecture"`
		OS           string  `json:"os"`
		Config       process `json:"config"`
		RootFS       struct {
			Type    string   `json:"type"`
			DiffIDs []string `json:"diff_ids"`
		} `json:"rootfs"`
	}
	process struct {
		User       string   `json:",omitempty"`
		Entrypoint []string `json:",omitempty"`
		Env        []string `json:",omitempty"`
	}
)

// packUpstream makes every image but jumpset's, of the layers that layers.sh packs.
func (l *lab) packUpstream() {
	l.run(nodeFile(l.t, "layers.sh") + " " + os.Getenv(debianVariable) + " " + scratch)
	debian, trust := l.layer("debian"), l.layer("trust")
	kubeVirt, cdi, python := l.layer("kubevirt"), l.layer("cdi"), l.layer("python")

	l.publish("registry.example.com/pause:lab", process{Entrypoint: []string{"/sleep", "inf"}}, l.layer("pause"))
	l.publish(diskImage, process{}, l.layer("disk"))
	for name, user := range map[string]string{
		"operator": "1001", "api": "1001", "controller": "1001", "exportproxy": "1001",
		"handler": "0", "launcher": "107",
	} {
		l.publish("quay.io/kubevirt/virt-"+name+":v1.9.0", process{User: user}, debian, trust, kubeVirt)
	}
	for name, entrypoint := range map[string]string{
		"operator": "cdi-operator", "apiserver": "cdi-apiserver", "controller": "cdi-controller",
		"importer": "cdi-importer", "uploadproxy": "cdi-uploadproxy", "uploadserver": "cdi-uploadserver",
		"cloner": "cloner_startup.sh",
	} {
		l.publish("quay.io/kubevirt/cdi-"+name+":v1.66.0", process{User: "1001", Entrypoint: []string{entrypoint}},
			debian, trust, cdi)
	}
	l.publish("quay.io/argoproj/argocd:v3.5.1", process{
		User: "999", Entrypoint: []string{"tini", "--"}, Env: []string{"HOME=/home/argocd", "ARGOCD_GPG_ENABLED=false"},
	}, debian, trust, l.layer("argocd"))
	l.publish("public.ecr.aws/docker/library/redis:8.2.3-alpine",
		process{Entrypoint: []string{"redis-server"}}, debian, trust)
	l.publish(releasedImage, process{}, debian, trust, python)
	l.publish(guideImage, process{}, debian, trust, python)
	l.publish(mainImage, process{Env: []string{"PYTHONPATH=/opt/main"}}, debian, trust, python, l.layer("main"))
}

// packJumpset makes what the Dockerfile would, with no base. TestLive runs the Dockerfile itself.
func (l *lab) packJumpset() {
	l.run(`install -D -t stage/jumpset/usr/local/bin ` + cluster.Binary(l.t) + `
		install -D -m 644 -t stage/jumpset/home/argocd/cmp-server/config manifests/argocd/plugin.yaml
		tar -C stage/jumpset -cf layers/jumpset.tar .`)
	l.publish(docsImage, process{User: "65532:65532", Entrypoint: []string{"/usr/local/bin/jumpset"}},
		l.layer("jumpset"))
}

func (l *lab) layer(name string) descriptor {
	return l.store(filepath.Join(scratch, "layers", name+".tar"), ociPrefix+"layer.v1.tar")
}

// store moves a file into the registry.
func (l *lab) store(name, mediaType string) descriptor {
	file, err := os.Open(name)
	require.NoError(l.t, err)
	defer file.Close()
	hash := sha256.New()
	size, err := io.Copy(hash, file)
	require.NoError(l.t, err)
	digest := fmt.Sprintf("sha256:%x", hash.Sum(nil))
	require.NoError(l.t, os.MkdirAll(filepath.Dir(blobFile(digest)), 0o755))
	require.NoError(l.t, os.Rename(name, blobFile(digest)))
	return descriptor{mediaType, digest, size}
}

func (l *lab) storeJSON(value any, mediaType string) descriptor {
	text, err := json.Marshal(value)
	require.NoError(l.t, err)
	return l.store(l.write("layers/document.json", text), mediaType)
}

func blobFile(digest string) string { return filepath.Join(scratch, "registry", digest) }

// tagFile holds the digest of an image's manifest.
func tagFile(image string) string { return filepath.Join("registry", "tags", image) }

func (l *lab) publish(image string, p process, layers ...descriptor) {
	p.Env = append(p.Env, "PATH=/usr/local/bin:/usr/sbin:/usr/bin")
	config := imageConfig{Architecture: "amd64", OS: "linux", Config: p}
	config.RootFS.Type = "layers"
	for _, layer := range layers {
		config.RootFS.DiffIDs = append(config.RootFS.DiffIDs, layer.Digest)
	}
	stored := l.storeJSON(manifest{2, manifestType, l.storeJSON(config, ociPrefix+"config.v1+json"), layers},
		manifestType)
	l.write(tagFile(image), []byte(stored.Digest))
}

// serveRegistry answers /v2/REPOSITORY/manifests/REFERENCE and /v2/REPOSITORY/blobs/DIGEST.
// containerd says in the query which registry it means.
func serveRegistry(w http.ResponseWriter, r *http.Request) {
	dir, reference := path.Split(strings.TrimPrefix(r.URL.Path, "/v2/"))
	if repository, ok := strings.CutSuffix(dir, "/manifests/"); ok {
		image := r.URL.Query().Get("ns") + "/" + repository + ":" + reference
		if digest, err := os.ReadFile(filepath.Join(scratch, tagFile(image))); err == nil {
			reference = string(digest)
		}
		w.Header().Set("Content-Type", manifestType)
	}
	w.Header().Set("Docker-Content-Digest", reference)
	http.ServeFile(w, r, blobFile(reference))
}
