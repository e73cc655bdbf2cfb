package main

import (
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// nightly is a registry that wants a login, and a web server, with an image that moves on each.
type nightly struct {
	t             *testing.T
	registry, web string
	digest, etag  string
}

func serveNightly(t *testing.T) *nightly {
	n, images := &nightly{t: t}, registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	private := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "hunter2" {
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		images.ServeHTTP(w, r)
	}))
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/latest.qcow2":
			w.Header().Set("ETag", `W/"`+n.etag+`"`)
		case "/dated.qcow2":
			w.Header().Set("Last-Modified", "Tue, 01 Dec 2026 10:00:00 GMT")
		case "/mute.qcow2":
		default:
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	t.Cleanup(private.Close)
	t.Cleanup(web.Close)
	n.registry, n.web = private.Listener.Addr().String(), web.URL
	t.Chdir(t.TempDir())
	t.Setenv("DOCKER_CONFIG", ".docker")
	require.NoError(t, os.Mkdir(".docker", 0o700))
	require.NoError(t, os.WriteFile(".docker/config.json", fmt.Appendf(nil, `{"auths": {%q: {"auth": %q}}}`,
		n.registry, base64.StdEncoding.EncodeToString([]byte("me:hunter2"))), 0o600))
	n.move()
	return n
}

func (n *nightly) move() {
	image, err := random.Image(16, 1)
	require.NoError(n.t, err)
	tag, err := name.NewTag(n.registry + "/os:nightly")
	require.NoError(n.t, err)
	require.NoError(n.t, remote.Write(tag, image, remote.WithAuth(&authn.Basic{Username: "me", Password: "hunter2"})))
	digest, err := image.Digest()
	require.NoError(n.t, err)
	n.digest, n.etag = digest.String(), n.etag+"1"
}

// fill has what a pin adds between angle brackets.
func (n *nightly) fill(text string, pinned bool) string {
	var out strings.Builder
	for i, part := range strings.FieldsFunc(text, func(r rune) bool { return r == '‹' || r == '›' }) {
		if i%2 == 0 || pinned {
			out.WriteString(part)
		}
	}
	return strings.NewReplacer("REGISTRY", n.registry, "WEB", n.web, "DIGEST", n.digest, "ETAG",
		n.etag).Replace(out.String())
}

const movingPool = `# Ünïcode, comments and   spacing stay.
apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: VirtualTargetClass
metadata: {name: p, namespace: lab}
spec:
  provisioner: kubevirt.jumpstarter.dev
  credentialsSecretRef: {name: creds}
  parameters:
    namespace: vms
    storage:
      type: dataVolume
      source:
        ‹revision: "ETAG"
        ›http:
          url: WEB/latest.qcow2?signature=hunter2   # nightly
    disks:
    - name: a
      containerDisk: {image: &os 'REGISTRY/os:nightly‹@DIGEST›'}
    - {name: b, containerDisk: {image: *os}}
    - {name: c, size: 1Gi, source: {registry: {url: "docker://REGISTRY/os:nightly‹@DIGEST›"}}}
    - {name: d, size: 1Gi, source: {‹revision: "2026-12-01T10:00:00Z", ›http: {url: WEB/dated.qcow2}}}
    - {name: e, size: 1Gi, source: {http: {url: WEB/mute.qcow2}}}
    - {name: f, size: 1Gi, source: {http: {url: WEB/private.qcow2, secretRef: login}}}
---
apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: ExporterSet
metadata: {name: p, namespace: lab}
spec: {virtualTargetClassName: p, maxReplicas: 1, selector: {}, template: {metadata: {labels: {a: b}}}}
`

func contentOf(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func TestUpdatePinsWhatMoves(t *testing.T) {
	for style, pool := range map[string]string{
		"plain": movingPool, "BOM and CRLF": "\ufeff" + strings.ReplaceAll(movingPool, "\n", "\r\n"),
	} {
		t.Run(style, func(t *testing.T) {
			n := serveNightly(t)
			require.NoError(t, os.WriteFile("pool.yaml", []byte(n.fill(pool, false)), 0o600))
			for range 2 {
				require.NoError(t, os.WriteFile("before.txt", []byte(contentOf(t, "pool.yaml")), 0o600))
				got := jumpset(t, "", "images", "--update", "-f", ".", "pool.yaml")
				require.Zero(t, got.code, got.stderr)
				assert.Equal(t, n.fill(pool, true), contentOf(t, "pool.yaml"))
				assert.Contains(t, got.stdout, "pool.yaml:1")
				assert.Contains(t, got.stderr, "neither an ETag nor a date")
				assert.NotContains(t, got.stdout+got.stderr, "hunter2")
				assert.Contains(t, jumpset(t, "", "diff", "before.txt", "pool.yaml").stdout, "a new image is imported")
				assert.Empty(t, jumpset(t, "", "images", "--update", "-f", ".").stdout)
				assert.Contains(t, jumpset(t, "", "render", "-f", "pool.yaml").stdout,
					"url: docker://"+n.registry+"/os@"+n.digest, "CDI takes no tag beside a digest")
				n.move()
			}
		})
	}
}

func TestUpdateChangesNothingUnlessAllAnswer(t *testing.T) {
	for old, mistake := range map[string]string{
		"dated.qcow2": "typo.qcow2", "nightly‹@DIGEST›\"": "typo\"", "spec: {v": "spec: {{v",
	} {
		n := serveNightly(t)
		good, bad := n.fill(movingPool, false), n.fill(strings.Replace(movingPool, old, mistake, 1), false)
		require.NoError(t, os.WriteFile("a.yaml", []byte(good), 0o600))
		require.NoError(t, os.WriteFile("b.yaml", []byte(bad), 0o600))
		got := jumpset(t, "", "images", "--update", "-f", ".")
		assert.Equal(t, outcome{exitFault, "", got.stderr}, got)
		assert.Regexp(t, "(?s)b.yaml.*no file was changed", got.stderr)
		assert.Equal(t, []string{good, bad}, []string{contentOf(t, "a.yaml"), contentOf(t, "b.yaml")})
	}
}
