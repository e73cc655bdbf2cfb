//go:build live

package live_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/test/cluster"
)

const (
	apiServer = host + ":6443"
	// targetHost is a second address of the API server, so that jumpset and Argo CD see two clusters.
	targetHost = "192.0.2.5"
	// apiService is the API server's cluster IP.
	apiService = "10.96.0.1"
	adminFile  = scratch + "/admin"
	// These tell the enclosed test where Debian's tree and the node's cgroups are.
	debianVariable, cgroupsVariable = "LAB_DEBIAN", "LAB_CGROUPS"
)

func nodeFile(t testing.TB, name string) string {
	return filepath.Join(cluster.Root(t), "test", "live", "node", name)
}

func encloseWithNode(t *testing.T) {
	requireParts(t, nodeParts)
	// This needs the network, the first time.
	printed := strings.Fields(folder{t, "/"}.run(nodeFile(t, "root.sh")))
	enclose(t, debianVariable+"="+printed[len(printed)-1], cgroupsVariable+"="+strings.Join(makeCgroups(t), " "))
}

// startNodeLab starts one cluster with a real node, which plays both the management cluster and the
// target. It installs jumpset. Inside a lab that is kept, it joins that one.
func startNodeLab(t *testing.T) *lab {
	_, err := os.Stat(adminFile)
	kept := err == nil
	l := newLab(t, kept)
	l.gitServer = gitServer
	if kept {
		l.joinCluster()
		l.findArgoCD()
		return l
	}
	l.step("the control plane", l.startControlPlane)
	l.step("the images", func() { l.packUpstream(); l.packJumpset() })
	l.step("the node", l.startNode)
	l.step("the operators' manifests", func() { l.run(nodeFile(t, "operators.sh")) })
	l.step("Jumpstarter", func() {
		l.run("kubectl create -f " + source(jumpstarterCRDs) + "; kubectl wait --for=condition=Established crd --all")
		l.startJumpstarter()
	})
	l.step("the operators", l.awaitOperators)
	l.findArgoCD()
	l.step("getting started", l.startOnTwoClusters)
	return l
}

func (l *lab) step(name string, do func()) {
	began := time.Now()
	do()
	l.t.Log(name, "took", time.Since(began).Round(time.Second))
}

func (l *lab) startControlPlane() {
	admin := clientcmdapi.NewConfig()
	admin.Clusters["lab"] = &clientcmdapi.Cluster{
		Server: "https://" + apiServer, CertificateAuthorityData: []byte(l.read("tls/ca.crt")),
	}
	admin.AuthInfos["lab"] = &clientcmdapi.AuthInfo{
		ClientCertificateData: []byte(l.read("tls/tls.crt")), ClientKeyData: []byte(l.read("tls/tls.key")),
	}
	admin.Contexts["lab"], admin.CurrentContext = &clientcmdapi.Context{Cluster: "lab", AuthInfo: "lab"}, "lab"
	require.NoError(l.t, clientcmd.WriteToFile(*admin, adminFile))

	l.run("ip address add " + targetHost + " dev lab")
	startDaemon(l.t, "etcd", nil, "etcd", "--data-dir=etcd", "--unsafe-no-fsync")
	startDaemon(l.t, "apiserver", nil, "kube-apiserver", "--etcd-servers=http://127.0.0.1:2379",
		"--advertise-address="+host, "--service-cluster-ip-range=10.96.0.0/16",
		"--tls-cert-file", certFile, "--tls-private-key-file", keyFile, "--client-ca-file", caFile,
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file", keyFile, "--service-account-signing-key-file", keyFile,
		"--authorization-mode=RBAC", "--enable-admission-plugins=OwnerReferencesPermissionEnforcement",
		"--allow-privileged", "--kubelet-preferred-address-types=InternalIP", "--enable-aggregator-routing",
		"--proxy-client-cert-file", certFile, "--proxy-client-key-file", keyFile,
		"--requestheader-client-ca-file", caFile, "--requestheader-allowed-names", certName,
		"--requestheader-username-headers=X-Remote-User", "--requestheader-group-headers=X-Remote-Group",
		"--requestheader-extra-headers-prefix=X-Remote-Extra-")
	l.awaitSuccess("kubectl --kubeconfig " + adminFile + " get --raw /readyz")
	common := []string{"--kubeconfig", adminFile, "--secure-port=0", "--leader-elect=false"}
	startDaemon(l.t, "scheduler", nil, append([]string{"kube-scheduler"}, common...)...)
	startDaemon(l.t, "controller-manager", nil, append([]string{
		"kube-controller-manager", "--use-service-account-credentials", "--service-account-private-key-file", keyFile,
		"--root-ca-file", caFile, "--pvclaimbinder-sync-period=1s", "--node-monitor-grace-period=5m",
		"--flex-volume-plugin-dir=" + scratch + "/flex",
	}, common...)...)

	l.joinCluster()
	l.run(`kubectl create namespace ` + l.management.Namespace + `; kubectl create namespace ` + l.target.Namespace + `
		kubectl label namespace ` + l.management.Namespace + ` pod-security.kubernetes.io/enforce=restricted`)
}

// joinCluster gives the one cluster both of the contexts that the docs speak of.
func (l *lab) joinCluster() {
	config, err := clientcmd.BuildConfigFromFlags("", adminFile)
	require.NoError(l.t, err)
	config.QPS = -1
	admin, err := client.NewWithWatch(config, client.Options{Scheme: cluster.Scheme})
	require.NoError(l.t, err)
	c := &cluster.Cluster{Config: config, Kubeconfig: adminFile}
	l.management = cluster.Side{Cluster: c, WithWatch: admin, T: l.t, Namespace: managementNamespace}
	remote := &cluster.Cluster{Config: rest.CopyConfig(config), Kubeconfig: adminFile}
	remote.Config.Host = strings.Replace(config.Host, host, targetHost, 1)
	l.target = cluster.Side{Cluster: remote, WithWatch: admin, T: l.t, Namespace: targetNamespace}
	cluster.WriteContexts(os.Getenv("KUBECONFIG"), l.management, l.target)
}

func (l *lab) startNode() {
	l.serveWeb()
	l.provide()
	// Cluster IPs and load balancers need a route before kube-proxy's rules see them.
	l.run("ip route add 10.96.0.0/15 dev lab")
	startDaemon(l.t, "node", []string{"UPSTREAM_BIN=" + program("")}, append([]string{
		"unshare", "--mount", "--pid", "--uts", "--ipc", "--kill-child",
		nodeFile(l.t, "node.sh"), os.Getenv(debianVariable), scratch, logDir(l.t),
	}, strings.Fields(os.Getenv(cgroupsVariable))...)...)
	l.awaitSuccess("kubectl wait --for=condition=Ready node/" + nodeName)
}

func (l *lab) findArgoCD() {
	address := l.run("kubectl -n argocd get service argocd-server -o jsonpath={.spec.clusterIP}")
	l.t.Setenv("ARGOCD_OPTS", "--server "+address+":80 --plaintext")
}

// awaitOperators stops the operators once they are done, since they would keep the cores busy.
func (l *lab) awaitOperators() {
	l.run(`kubectl wait --timeout=15m --for=condition=Available cdi/cdi
		kubectl -n cdi scale deployment cdi-operator --replicas=0
		kubectl -n kubevirt wait --timeout=15m --for=condition=Available kubevirt/kubevirt
		kubectl -n kubevirt scale deployment virt-operator virt-exportproxy --replicas=0
		kubectl -n argocd wait --timeout=15m --for=condition=Available deployments --all`)
	for _, class := range []string{"standard", "other"} {
		l.describeClass(class)
	}
	eventually(l.t, "virt-handler to offer the node", func(c *assert.CollectT) {
		node := &corev1.Node{}
		require.NoError(c, l.target.Get(l.t.Context(), client.ObjectKey{Name: nodeName}, node))
		assert.Equal(c, "true", node.Labels["kubevirt.io/schedulable"])
	})
}
