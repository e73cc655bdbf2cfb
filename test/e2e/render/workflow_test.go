//go:build e2e

package render

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/jumpset/jumpset/test/cluster"
)

// workflow is the part of a GitHub Actions workflow that a shell can run.
type workflow struct {
	Env  map[string]string
	Jobs map[string]struct{ Steps []struct{ Name, Run string } }
}

func TestTheExampleWorkflow(t *testing.T) {
	examples := filepath.Join(cluster.Root(t), "examples")
	repository := t.TempDir()
	summary := filepath.Join(t.TempDir(), "summary")
	text, err := os.ReadFile(filepath.Join(examples, "ci", "pools.yaml"))
	require.NoError(t, err)
	var flow workflow
	require.NoError(t, yaml.Unmarshal(text, &flow))
	env := append(os.Environ(), "EXAMPLES="+examples, "GITHUB_BASE_REF=main", "GITHUB_STEP_SUMMARY="+summary,
		"PATH="+filepath.Dir(cluster.Binary(t))+":"+os.Getenv("PATH"))
	for name, value := range flow.Env {
		env = append(env, name+"="+value)
	}
	passes := func(script string) bool {
		cmd := exec.Command("bash", "-e", "-c", script)
		cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = repository, env, t.Output(), t.Output()
		return cmd.Run() == nil
	}
	verdicts := func() (passed []bool) {
		steps := flow.Jobs["review"].Steps
		for _, step := range steps[len(steps)-3:] {
			passed = append(passed, passes(step.Run))
		}
		return passed
	}

	require.True(t, passes(`mkdir -p "$POOLS" "$KPT_PACKAGE"
		cp -r "$EXAMPLES/windows-pool/." "$POOLS"; cp -r "$EXAMPLES/kpt/." "$KPT_PACKAGE"
		sed -i.old 's/minAvailableReplicas: 1/recycleStrategy: InPlaceReuse/' "$POOLS/pool.yaml"
		kpt fn render --allow-exec "$KPT_PACKAGE"
		git init -q; git add .; git -c user.name=test -c user.email=test@example.com commit -qm pools
		git update-ref refs/remotes/origin/main HEAD`))
	assert.Equal(t, []bool{true, true, true}, verdicts())

	require.True(t,
		passes(`sed -i.old 's/namespace: my-vms/namespace: moved/' "$POOLS"/*.yaml; rm -r "$KPT_PACKAGE/generated/target"; git rm -rq --cached "$KPT_PACKAGE/generated/target"
		git -c user.name=test -c user.email=test@example.com commit -qm stale`))
	assert.Equal(t, []bool{true, false, false}, verdicts())
	report, err := os.ReadFile(summary)
	require.NoError(t, err)
	assert.Contains(t, string(report), "**loses data**")
}
