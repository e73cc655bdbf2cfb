// Package golden compares generated text with the copy that is committed. Only
// tests import it.
package golden

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// Check fails unless the file at path holds got. With UPDATE set, as
// `make generate` does, it writes the file first.
func Check(t *testing.T, path, got string) {
	t.Helper()
	if os.Getenv("UPDATE") != "" {
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(got), 0o644))
	}
	want, err := os.ReadFile(path)
	require.NoError(t, err, "run `make generate`")
	require.Equal(t, string(want), got, "%s is out of date: run `make generate` and read the diff", path)
}
