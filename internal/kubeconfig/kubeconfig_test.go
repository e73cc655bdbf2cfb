package kubeconfig

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	secret = "s3cret"
	server = `server: "https://target.example.com:6443"`
	token  = "token: " + secret
)

func kubeconfig(cluster, user string) string {
	return fmt.Sprintf(`apiVersion: v1
kind: Config
current-context: target
contexts: [{name: target, context: {cluster: target, user: target}}]
clusters: [{name: target, cluster: {%s}}]
users: [{name: target, user: {%s}}, {name: unused, user: {exec: {command: login}}}]
`, cluster, user)
}

func TestParseTakesTheCurrentContext(t *testing.T) {
	config, err := Parse([]byte(kubeconfig(server, token)))
	require.NoError(t, err)
	assert.Equal(t, "https://target.example.com:6443", config.Host)
	assert.Equal(t, secret, config.BearerToken)
	assert.Nil(t, config.ExecProvider)
}

func TestParseRefusesWithoutQuoting(t *testing.T) {
	for reason, text := range map[string]string{
		"runs a program (exec)":          kubeconfig(server, "exec: {command: "+secret+"}"),
		"runs a plugin (auth-provider)":  kubeconfig(server, "auth-provider: {name: oidc}"),
		"local file (tokenFile)":         kubeconfig(server, "tokenFile: token"),
		"local file (client-certificate": kubeconfig(server, "client-certificate: crt"),
		"or client-key)":                 kubeconfig(server, "client-key: key"),
		"(certificate-authority)":        kubeconfig(server+", certificate-authority: ca", token),
		"with no credentials in it":      kubeconfig(`server: "https://me:`+secret+`@target.example.com"`, token),
		"needs a server":                 kubeconfig("", token),
		"incomplete cluster or user": kubeconfig(server+`, proxy-url: "ftp://me:`+secret+`@proxy.example.com"`,
			token),
		"certificate or key that cannot":  kubeconfig(server+", certificate-authority-data: bm8=", token),
		"is not a kubeconfig":             "users: " + secret,
		"no current-context that names a": "",
	} {
		t.Run(reason, func(t *testing.T) {
			_, err := Parse([]byte(text))
			require.ErrorContains(t, err, reason)
			assert.NotContains(t, err.Error(), secret)
		})
	}
}
