//go:build e2e

package watcher_test

import (
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/jumpset/jumpset/test/cluster"
	"github.com/jumpset/jumpset/test/fake"
)

const subresources = "/apis/subresources.kubevirt.io/v1"

// virtAPI is KubeVirt's start and stop. As the real one is, it is behind the API server, which checks the roles.
type virtAPI struct{ side cluster.Side }

func serveVirtAPI(t testing.TB, target *cluster.Cluster) {
	side, mux := target.NewSide(t, "kubevirt"), http.NewServeMux()
	mux.HandleFunc("GET "+subresources, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(metav1.APIResourceList{
			GroupVersion: kubevirtv1.SubresourceStorageGroupVersion.String(),
			APIResources: []metav1.APIResource{{Name: "expand-vm-spec", Namespaced: true, Kind: "VirtualMachine"}},
		})
	})
	mux.Handle("PUT "+subresources+"/namespaces/{namespace}/virtualmachines/{name}/{action}", virtAPI{side})
	server := httptest.NewTLSServer(mux)
	t.Cleanup(server.Close)

	host, port, err := net.SplitHostPort(server.Listener.Addr().String())
	require.NoError(t, err)
	side.Run("create", "service", "externalname", "virt-api", "--external-name", host)
	side.Run("apply", "-f", "testdata/virt-api.yaml")
	side.Run("patch", "-f", "testdata/virt-api.yaml", "--type=merge", "-p", `{"spec": {"service": {"port": `+port+`}}}`)
	side.Run("wait", "-f", "testdata/virt-api.yaml", "--for=condition=Available", "--timeout", patience.String())
}

func (v virtAPI) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	v.side.Namespace = r.PathValue("namespace")
	options, err := io.ReadAll(r.Body)
	if err == nil {
		err = (&fake.Site{Target: store(v)}).Ask(r.PathValue("name"), r.PathValue("action"), options)
	}
	if err == nil {
		w.WriteHeader(http.StatusAccepted)
		return
	}
	refusal := apierrors.NewInternalError(err)
	errors.As(err, &refusal)
	refusal.ErrStatus.APIVersion, refusal.ErrStatus.Kind = "v1", "Status"
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(int(refusal.ErrStatus.Code))
	_ = json.NewEncoder(w).Encode(refusal.ErrStatus)
}
