//go:build live

package live_test

import (
	"net/http"
	"net/http/cgi"
	"os/exec"

	"github.com/stretchr/testify/require"
)

const (
	disks = scratch + "/disks"
	// gitServer and a folder's path make its URL.
	gitServer = "http://" + host + "/git"
	// guideDisk is where the pool of Jumpstarter's guide has its image.
	guideDisk = "cloud-images.ubuntu.com/releases/24.04/release/ubuntu-24.04-server-cloudimg-amd64.img"
)

// imageHosts are the names that the lab's DNS gives to the lab's own web server.
var imageHosts = []string{"images.example.com", "cloud-images.ubuntu.com"}

// serveWeb serves the registry, Git and the guest's disks, with and without TLS.
func (l *lab) serveWeb() {
	git, err := exec.LookPath("git")
	require.NoError(l.t, err)
	routes := http.NewServeMux()
	routes.HandleFunc("/v2/", serveRegistry)
	routes.Handle("/git"+scratch+"/", &cgi.Handler{
		Path: git, Args: []string{"http-backend"}, Root: "/git" + scratch,
		Env: []string{"GIT_PROJECT_ROOT=" + scratch, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=lab"},
	})
	routes.HandleFunc(guideDisk, func(w http.ResponseWriter, r *http.Request) {
		http.ServeFile(w, r, disks+"/first.qcow2")
	})
	routes.Handle("/", http.FileServer(http.Dir(disks)))

	plain := &http.Server{Addr: host + ":80", Handler: routes}
	secure := &http.Server{Addr: host + ":443", Handler: routes}
	go func() { _ = plain.ListenAndServe() }()
	go func() { _ = secure.ListenAndServeTLS(certFile, keyFile) }()
	l.t.Cleanup(func() { _, _ = plain.Close(), secure.Close() })
	awaitListener(l.t, plain.Addr)
}
