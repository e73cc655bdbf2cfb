//go:build e2e

// Package cluster starts real Kubernetes control planes on loopback for the e2e
// tests. It knows nothing of pools.
package cluster

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// patience is generous because tests share their machine.
const patience = 3 * time.Minute

// Cluster is an etcd and a kube-apiserver with the Jumpstarter, KubeVirt and
// CDI resources installed. No controller runs in it.
type Cluster struct {
	// Config and the file at Kubeconfig are an administrator's.
	Config     *rest.Config
	Kubeconfig string

	cacheDir string
}

// Start starts a cluster that stops when the test ends.
func Start(t testing.TB) *Cluster {
	t.Helper()
	log.SetLogger(logr.Discard())
	env := &envtest.Environment{
		UseExistingCluster:       new(false),
		CRDInstallOptions:        crds(t),
		ControlPlaneStartTimeout: patience,
		ControlPlaneStopTimeout:  patience,
	}
	env.ControlPlane.Etcd = &envtest.Etcd{Path: tool(t, "etcd")}
	env.ControlPlane.KubectlPath = tool(t, "kubectl")
	server := env.ControlPlane.GetAPIServer()
	server.Path = tool(t, "kube-apiserver")
	server.Configure().
		Set("bind-address", "127.0.0.1").
		Set("service-cluster-ip-range", "10.96.0.0/16").
		// OpenShift turns this on, and it asks more of RBAC.
		Set("enable-admission-plugins", "OwnerReferencesPermissionEnforcement").
		// Open watches would otherwise hold up every test's end.
		Set("shutdown-watch-termination-grace-period", "1s")

	config, err := env.Start()
	t.Cleanup(func() { require.NoError(t, env.Stop()) })
	require.NoError(t, err)

	c := &Cluster{Config: config, Kubeconfig: filepath.Join(t.TempDir(), "kubeconfig"), cacheDir: t.TempDir()}
	require.NoError(t, os.WriteFile(c.Kubeconfig, env.KubeConfig, 0o600))
	return c
}

// Kubectl runs kubectl as the administrator and returns its standard output.
// The test fails if kubectl does.
func (c *Cluster) Kubectl(t testing.TB, stdin string, args ...string) string {
	t.Helper()
	stdout, _, err := c.TryKubectl(t, stdin, args...)
	require.NoError(t, err, stdout)
	return stdout
}

// TryKubectl is Kubectl for a command that may fail, or that warns on stderr.
func (c *Cluster) TryKubectl(t testing.TB, stdin string, args ...string) (stdout, stderr string, err error) {
	t.Helper()
	cmd := exec.Command(tool(t, "kubectl"), append([]string{"--kubeconfig", c.Kubeconfig, "--cache-dir", c.cacheDir}, args...)...)
	var out, errOut bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &out, &errOut
	if err = cmd.Run(); err != nil {
		err = fmt.Errorf("kubectl %s: %w: %s", strings.Join(args, " "), err, &errOut)
	}
	return out.String(), errOut.String(), err
}

func tool(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	require.NoError(t, err, "run these tests with `make e2e`, which installs %s", name)
	return path
}
