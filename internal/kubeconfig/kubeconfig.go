// Package kubeconfig reads the kubeconfigs of a credentials Secret.
package kubeconfig

import (
	"errors"
	"net/url"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Parse reads a kubeconfig that came from a Secret. Whoever can write
// that Secret must not get to run programs in the watcher or read its files.
//
// Its errors are all its own, because client-go's quote the text, tokens included.
func Parse(text []byte) (*rest.Config, error) {
	file, err := clientcmd.Load(text)
	if err != nil {
		return nil, errors.New("is not a kubeconfig; check it with `kubectl config view --kubeconfig FILE`")
	}
	if clientcmdapi.MinifyConfig(file) != nil || len(file.Clusters) != 1 || len(file.AuthInfos) != 1 {
		return nil, errors.New("has no current-context that names a cluster and a user; make it with `kubectl config view --minify --flatten`")
	}
	current := file.Contexts[file.CurrentContext]
	if err := selfContained(file.Clusters[current.Cluster], file.AuthInfos[current.AuthInfo]); err != nil {
		return nil, err
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*file, file.CurrentContext,
		&clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, errors.New("has an incomplete cluster or user; try it with `kubectl --kubeconfig FILE version`")
	}
	if _, err := rest.TLSConfigFor(config); err != nil {
		return nil, errors.New("has a certificate or key that cannot be read, or both a CA and insecure-skip-tls-verify")
	}
	return config, nil
}

func selfContained(cluster *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) error {
	const inline = ", which a kubeconfig from a Secret may not; put the content inline with `kubectl config view --minify --flatten`"
	const useToken = ", which a kubeconfig from a Secret may not; use a ServiceAccount's token"
	switch {
	case user.Exec != nil:
		return errors.New("runs a program (exec)" + useToken)
	case user.AuthProvider != nil:
		return errors.New("runs a plugin (auth-provider)" + useToken)
	case user.TokenFile != "":
		return errors.New("reads a local file (tokenFile)" + useToken)
	case user.ClientCertificate != "" || user.ClientKey != "":
		return errors.New("reads a local file (client-certificate or client-key)" + inline)
	case cluster.CertificateAuthority != "":
		return errors.New("reads a local file (certificate-authority)" + inline)
	}
	// The server's address appears in errors.
	server, err := url.Parse(cluster.Server)
	if err != nil || server.Host == "" || server.User != nil || server.RawQuery != "" {
		return errors.New("needs a server of the form https://HOST:PORT, with no credentials in it")
	}
	return nil
}
