package drivers_test

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jumpset/jumpset/internal/drivers"
)

func TestTheArchiveHasEveryModule(t *testing.T) {
	archive, err := zip.NewReader(bytes.NewReader(drivers.Archive()), int64(len(drivers.Archive())))
	require.NoError(t, err)
	want, err := fs.Glob(os.DirFS("."), "jumpset_drivers/*.py")
	require.NoError(t, err)
	got, err := fs.Glob(archive, "jumpset_drivers/*")
	require.NoError(t, err)
	assert.Equal(t, want, got)
	assert.Contains(t, got, "jumpset_drivers/__init__.py")
}
