//go:build unix

package management

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
)

// standInJmp reports what reaches it and runs until its lease ends.
const standInJmp = `#!/bin/sh
trap 'echo HUP' HUP
trap 'echo TERM; exit' TERM
echo "jmp $*"
echo "CA ${SSL_CERT_FILE-unset}"
until [ -e "$HOME/lease-ended" ]; do sleep 0.02; done
echo done
`

// testPod runs a wrapped container as a kubelet would, with one home folder
// for all of its starts.
type testPod struct {
	t               *testing.T
	container       corev1.Container
	shell, home, ca string
	process         *exec.Cmd
	output          *bufio.Reader
}

// inEachShell runs test under /bin/sh and under bash, which is the image's sh.
func inEachShell(t *testing.T, test func(*testing.T, *testPod)) {
	// Under nohup, children would inherit an ignored SIGHUP, which a shell cannot trap.
	// One that is caught here has its default in them.
	if signal.Ignored(syscall.SIGHUP) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	for _, shell := range []string{"/bin/sh", "bash"} {
		t.Run(filepath.Base(shell), func(t *testing.T) {
			spec := corev1.PodSpec{Containers: make([]corev1.Container, 1)}
			wrap(&spec)
			home := t.TempDir()
			require.NoError(t, os.WriteFile(filepath.Join(home, "jmp"), []byte(standInJmp), 0o755))
			test(t, &testPod{
				t: t, container: spec.Containers[0], shell: shell, home: home, ca: filepath.Join(home, "target-ca.crt"),
			})
		})
	}
}

func (p *testPod) command(argv []string) *exec.Cmd {
	cmd := exec.Command(p.shell, argv[1:]...)
	cmd.Env = []string{
		"HOME=" + p.home, "PATH=" + p.home + ":" + os.Getenv("PATH"), p.container.Env[0].Name + "=" + p.ca,
	}
	return cmd
}

func (p *testPod) start() {
	read, write, err := os.Pipe()
	require.NoError(p.t, err)
	defer write.Close()
	require.NoError(p.t, read.SetReadDeadline(time.Now().Add(time.Minute)))
	process := p.command(slices.Concat(p.container.Command, p.container.Args))
	process.Stdout, process.SysProcAttr = write, &syscall.SysProcAttr{Setpgid: true}
	require.NoError(p.t, process.Start())
	p.process, p.output = process, bufio.NewReader(read)
	p.t.Cleanup(func() {
		_ = syscall.Kill(-process.Process.Pid, syscall.SIGKILL)
		_ = process.Wait()
		_ = read.Close()
	})
}

// startExporter starts the container and returns the exporter's SSL_CERT_FILE.
func (p *testPod) startExporter() string {
	p.start()
	require.Equal(p.t, "jmp run --exporter-config /etc/jumpstarter/exporters/config.yaml", p.line())
	return strings.TrimPrefix(p.line(), "CA ")
}

func (p *testPod) line() string {
	line, err := p.output.ReadString('\n')
	require.NoError(p.t, err)
	return strings.TrimSpace(line)
}

func (p *testPod) ready() bool {
	return p.command(p.container.ReadinessProbe.Exec.Command).Run() == nil
}

func (p *testPod) terminate() {
	require.NoError(p.t, p.process.Process.Signal(syscall.SIGTERM))
}

func (p *testPod) endLease() {
	require.NoError(p.t, os.WriteFile(filepath.Join(p.home, "lease-ended"), nil, 0o600))
	rest, err := io.ReadAll(p.output)
	require.NoError(p.t, err)
	require.Equal(p.t, "done\n", string(rest))
	require.NoError(p.t, p.process.Wait())
}

func TestWrapperWaitsOutALease(t *testing.T) {
	inEachShell(t, func(t *testing.T, pod *testPod) {
		pod.startExporter()
		// The kubelet sends SIGTERM again when the grace period changes.
		for range 2 {
			pod.terminate()
			assert.Equal(t, "HUP", pod.line())
			assert.True(t, pod.ready())
		}
		pod.endLease()
	})
}

func TestWrapperRunsTheExporterOnce(t *testing.T) {
	ends := map[string]func(*testPod){
		"lease ended": (*testPod).endLease,
		"killed":      func(p *testPod) { require.NoError(p.t, syscall.Kill(-p.process.Process.Pid, syscall.SIGKILL)) },
	}
	for name, end := range ends {
		t.Run(name, func(t *testing.T) {
			inEachShell(t, func(t *testing.T, pod *testPod) {
				assert.False(t, pod.ready())
				pod.startExporter()
				assert.True(t, pod.ready())
				end(pod)

				pod.start()
				assert.Contains(t, pod.line(), "The exporter has run")
				assert.False(t, pod.ready())
				pod.terminate()
				_ = pod.process.Wait()
				assert.True(t, pod.process.ProcessState.Exited(),
					"as PID 1 it would ignore a SIGTERM that it does not trap")
			})
		})
	}
}

func TestWrapperTrustsTheTargetCA(t *testing.T) {
	inEachShell(t, func(t *testing.T, pod *testPod) {
		require.NoError(t, os.WriteFile(pod.ca, []byte("target CA\n"), 0o600))
		bundle, err := os.ReadFile(pod.startExporter())
		require.NoError(t, err)
		assert.True(t, strings.HasPrefix(string(bundle), "target CA\n"))
	})
}

func TestWrapperKeepsTheDefaultRootsWithoutACA(t *testing.T) {
	inEachShell(t, func(t *testing.T, pod *testPod) {
		require.NoError(t, os.WriteFile(pod.ca, nil, 0o600))
		assert.Equal(t, "unset", pod.startExporter())
	})
}

func TestWrapperHasNothingThatKubernetesExpands(t *testing.T) {
	assert.NotContains(t, wrapperScript, "$(")
	assert.NotContains(t, wrapperScript, "$$")
}
