// Package drivers holds the Python that gives a lease its VM: power, console, flashing,
// tunnels and adb. It runs in Jumpstarter's stock image, which imports it from the config Secret.
package drivers

import (
	"archive/zip"
	"bytes"
	"embed"
	"sync"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

//go:embed jumpset_drivers/*.py
var sources embed.FS

// Archive returns the package as a zip file for Python's path. Callers must not change it.
var Archive = sync.OnceValue(func() []byte {
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	// Neither can fail: both ends are in memory.
	utilruntime.Must(writer.AddFS(sources))
	utilruntime.Must(writer.Close())
	return archive.Bytes()
})
