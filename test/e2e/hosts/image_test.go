//go:build e2e

package hosts_test

import (
	"debug/elf"
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jumpset/jumpset/test/cluster"
)

// These tests need no container engine, so they read the Dockerfile and do not build it.

// instruction returns the arguments of the Dockerfile's last line that starts so.
func instruction(t *testing.T, start string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(cluster.Root(t), "Dockerfile"))
	require.NoError(t, err)
	lines := regexp.MustCompile("(?m)^"+regexp.QuoteMeta(start)+" (.*)$").FindAllSubmatch(text, -1)
	require.NotEmpty(t, lines, start)
	return string(lines[len(lines)-1][1])
}

// standInForDocker puts a docker on PATH that runs the image's default command,
// and answers anything else with a version.
func (w workspace) standInForDocker() {
	w.Helper()
	var entrypoint, args []string
	require.NoError(w, json.Unmarshal([]byte(instruction(w.T, "ENTRYPOINT")), &entrypoint))
	require.NoError(w, json.Unmarshal([]byte(instruction(w.T, "CMD")), &args))
	require.Equal(w, []string{instruction(w.T, "COPY --from=build /out/jumpset")}, entrypoint)

	dir := w.TempDir()
	script := "#!/bin/sh\n[ $1 = run ] || { echo 28.0.0; exit; }\nexec " +
		path.Base(entrypoint[0]) + " " + strings.Join(args, " ") + "\n"
	require.NoError(w, os.WriteFile(filepath.Join(dir, "docker"), []byte(script), 0o755))
	w.Setenv("PATH", dir+":"+os.Getenv("PATH"))
}

func TestImageSuitsASidecarAndRestrictedPods(t *testing.T) {
	assert.Regexp(t, `^[1-9]\d*:\d+$`, instruction(t, "USER"), "runAsNonRoot needs a number")
	assert.Equal(t, pluginConfigPath, instruction(t, "COPY "+pluginManifest))

	require.Contains(t, instruction(t, "RUN"), "CGO_ENABLED=0")
	binary, err := elf.Open(cluster.Binary(t))
	require.NoError(t, err)
	defer binary.Close()
	assert.Nil(t, binary.Section(".interp"), "the image has no dynamic loader")
}
