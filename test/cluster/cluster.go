//go:build e2e || live

// Package cluster starts real Kubernetes control planes for the e2e and live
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
// CDI resources installed. No controller runs in it unless asked for.
type Cluster struct {
	// Config and the file at Kubeconfig are an administrator's.
	Config     *rest.Config
	Kubeconfig string

	env      *envtest.Environment
	cacheDir string
}

// Start starts a cluster that stops when the test ends. It is on loopback unless
// a change says otherwise.
func Start(t testing.TB, changes ...func(*envtest.Environment)) *Cluster {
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
		Set("service-node-port-range", "20000-32767").
		// OpenShift turns this on, and it asks more of RBAC.
		Set("enable-admission-plugins", "OwnerReferencesPermissionEnforcement").
		// Open watches would otherwise hold up every test's end.
		Set("shutdown-watch-termination-grace-period", "1s")
	for _, change := range changes {
		change(env)
	}

	config, err := env.Start()
	t.Cleanup(func() { require.NoError(t, env.Stop()) })
	require.NoError(t, err)

	c := &Cluster{Config: config, Kubeconfig: filepath.Join(t.TempDir(), "kubeconfig"), env: env, cacheDir: t.TempDir()}
	require.NoError(t, os.WriteFile(c.Kubeconfig, env.KubeConfig, 0o600))
	return c
}

// As returns the way in for another administrator, who has a name.
func (c *Cluster) As(t testing.TB, name string) *envtest.AuthenticatedUser {
	user, err := c.env.AddUser(envtest.User{Name: name, Groups: []string{"system:masters"}}, &rest.Config{QPS: -1})
	require.NoError(t, err)
	return user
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
	cmd := exec.Command(tool(t, "kubectl"),
		append([]string{"--kubeconfig", c.Kubeconfig, "--cache-dir", c.cacheDir}, args...)...)
	var out, errOut bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &out, &errOut
	if err = cmd.Run(); err != nil {
		err = fmt.Errorf("kubectl %s: %w: %s", strings.Join(args, " "), err, &errOut)
	}
	return out.String(), errOut.String(), err
}

// StartControllers runs the named controllers of kube-controller-manager until
// the test ends.
func (c *Cluster) StartControllers(t testing.TB, names ...string) {
	t.Helper()
	cmd := exec.Command(tool(t, "kube-controller-manager"),
		"--kubeconfig", c.Kubeconfig, "--controllers", strings.Join(names, ","),
		"--service-account-private-key-file", filepath.Join(c.env.ControlPlane.APIServer.CertDir, "sa-signer.key"),
		"--secure-port=0", "--leader-elect=false", "--kube-api-qps=200", "--kube-api-burst=200",
		"--pvclaimbinder-sync-period=2s")
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr = &output, &output
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		require.False(t, cmd.ProcessState.Exited(), "kube-controller-manager gave up:\n%s", &output)
	})
}

func tool(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	require.NoError(t, err, "run these tests with `make e2e`, which installs %s", name)
	return path
}
