//go:build live

package live_test

import (
	"crypto/rand"
	"fmt"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/jumpset/jumpset/test/cluster"
)

// The two programs have these ports built in.
const controllerAddress, routerAddress = host + ":8082", host + ":8083"

var clients = []string{"alice", "bob", "carol", "dave"}

func (l *lab) jumpstarterCRDs() envtest.CRDInstallOptions {
	return envtest.CRDInstallOptions{Paths: []string{source(jumpstarterCRDs)}}
}

// startJumpstarter does what Jumpstarter's operator would.
func (l *lab) startJumpstarter() {
	create(l.management, l.bundle(l.management, "jumpstarter-service-ca-cert", "ca.crt"), &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: l.management.Namespace, Name: "jumpstarter-controller"},
		Data: map[string]string{
			"router": `default: {endpoint: "` + routerAddress + `"}`,
			"config": `{authentication: {internal: {prefix: "internal:"}}, grpc: {keepalive: {minTime: 1s, permitWithoutStream: true}}}`,
		},
	})
	env := []string{
		"KUBECONFIG=" + l.management.Kubeconfig, "NAMESPACE=" + l.management.Namespace,
		"CONTROLLER_KEY=" + rand.Text(), "ROUTER_KEY=" + rand.Text(),
		"EXTERNAL_CERT_PEM=" + certFile, "EXTERNAL_KEY_PEM=" + keyFile,
		"GRPC_ENDPOINT=" + controllerAddress, "GRPC_ROUTER_ENDPOINT=" + routerAddress,
		"LOGIN_SERVICE_PORT=127.0.0.1:8086", "GIN_MODE=release",
	}
	l.jumpstarter = startDaemon(l.t, "jumpstarter-controller", env, program("jumpstarter-controller"),
		"--health-probe-bind-address=0")
	startDaemon(l.t, "jumpstarter-router", env, program("jumpstarter-router"))
	for _, name := range clients {
		l.addClient(name)
	}
}

// clientConfig is what `jmp` logs in with.
type clientConfig struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        metav1.ObjectMeta `json:"metadata"`
	Endpoint        string            `json:"endpoint"`
	Token           string            `json:"token"`
	TLS             struct {
		CA []byte `json:"ca"`
	} `json:"tls"`
	Drivers struct {
		Unsafe bool `json:"unsafe"`
	} `json:"drivers"`
}

func clientFile(name string) string { return "clients/" + name + ".yaml" }

func (l *lab) addClient(name string) {
	const apiVersion = "jumpstarter.dev/v1alpha1"
	config := clientConfig{
		Metadata: metav1.ObjectMeta{Namespace: l.management.Namespace, Name: name}, Endpoint: controllerAddress,
	}
	config.APIVersion = apiVersion
	config.Kind = "ClientConfig"
	config.TLS.CA = []byte(l.read("tls/ca.crt"))
	config.Drivers.Unsafe = true
	l.run(fmt.Sprintf("echo '{apiVersion: %s, kind: Client, metadata: {name: %s}}' | kubectl create -f -", apiVersion, name))
	eventually(l.t, name+"'s token", func(c *assert.CollectT) {
		secret := cluster.Get[corev1.Secret](l.management, name+"-client")
		require.NotNil(c, secret)
		config.Token = string(secret.Data["token"])
	})
	l.writeYAML(clientFile(name), config)
}
