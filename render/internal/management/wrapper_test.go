//go:build unix

package management

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/jumpset/jumpset/internal/contract"
)

// standInJmp reports what reaches it, and runs until it is told to end with a status. As the
// real one does once it has had a lease, it goes on after SIGHUP.
const standInJmp = `#!/bin/sh
trap 'echo HUP' HUP
trap 'echo TERM; exit 143' TERM
echo "jmp $* with $PYTHONPATH as $$"
until [ -s end ]; do
  if [ -e .leased ]; then touch .pulse; fi
  /bin/sleep 0.01
done
exit "$(cat end)"
`

// quickSleep makes a second short, and counts them. While a lease lasts it waits for a
// pulse, unless the exporter is frozen, so that a busy machine does not look like a hang.
const quickSleep = `#!/bin/sh
echo "$1" >>slept
/bin/sleep 0.01
until [ -e frozen ] || { [ "$1" = 1 ] && { [ -e .pulse ] || [ ! -e .leased ]; }; }; do
  /bin/sleep 0.01
done
`

// testPod runs a wrapped container as a kubelet would, with one home folder
// for all of its starts.
type testPod struct {
	t           *testing.T
	container   corev1.Container
	shell, home string
	process     *exec.Cmd
	output      *bufio.Reader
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
			require.NoError(t, os.WriteFile(filepath.Join(home, "sleep"), []byte(quickSleep), 0o755))
			test(t, &testPod{t: t, container: spec.Containers[0], shell: shell, home: home})
		})
	}
}

func (p *testPod) command(argv []string) *exec.Cmd {
	cmd := exec.Command(p.shell, argv[1:]...)
	cmd.Env = []string{"HOME=" + p.home, "PATH=" + p.home + ":" + os.Getenv("PATH"), "PYTHONPATH=/own"}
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

// startExporter starts the container and returns the exporter's process.
func (p *testPod) startExporter() (pid int) {
	p.start()
	_, err := fmt.Sscanf(p.line(), "jmp run --exporter-config "+contract.ConfigFile+
		" with "+path.Join(contract.ConfigDir, contract.DriversKey)+":/own as %d", &pid)
	require.NoError(p.t, err)
	return pid
}

func (p *testPod) write(name, text string) {
	require.NoError(p.t, os.WriteFile(filepath.Join(p.home, name), []byte(text), 0o600))
}

// slept is the seconds that the wrapper has asked for.
func (p *testPod) slept() (seconds int) {
	text, _ := os.ReadFile(filepath.Join(p.home, "slept"))
	for field := range strings.FieldsSeq(string(text)) {
		more, _ := strconv.Atoi(field)
		seconds += more
	}
	return seconds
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

func (p *testPod) status() int {
	_ = p.process.Wait()
	return p.process.ProcessState.ExitCode()
}

func TestWrapperEndsAnIdleExporter(t *testing.T) {
	inEachShell(t, func(t *testing.T, pod *testPod) {
		pod.startExporter()
		pod.terminate()
		assert.Equal(t, []string{"HUP", "TERM"}, []string{pod.line(), pod.line()})
		assert.Equal(t, 143, pod.status())
	})
}

func TestWrapperWaitsOutALease(t *testing.T) {
	inEachShell(t, func(t *testing.T, pod *testPod) {
		pod.write(".leased", "")
		pod.startExporter()
		pod.terminate()
		assert.Equal(t, "HUP", pod.line())
		pod.terminate()
		require.Eventually(t, func() bool { return pod.slept() > 45 }, time.Minute, 10*time.Millisecond)
		assert.True(t, pod.ready())

		require.NoError(t, os.Remove(filepath.Join(pod.home, ".leased")))
		assert.Equal(t, "TERM", pod.line())
		assert.Equal(t, 143, pod.status())
	})
}

func TestWrapperKillsAFrozenExporter(t *testing.T) {
	inEachShell(t, func(t *testing.T, pod *testPod) {
		require.NoError(t, syscall.Kill(pod.startExporter(), syscall.SIGSTOP))
		pod.write("frozen", "")
		pod.write(".leased", "")
		pod.terminate()
		assert.Equal(t, "The exporter hangs, and is killed.", pod.line())
		assert.Equal(t, 137, pod.status())
		assert.InDelta(t, 41, pod.slept(), 1)
	})
}

func TestWrapperRunsTheExporterOnce(t *testing.T) {
	ends := map[string]func(*testPod){
		"crashed": func(p *testPod) { p.write("end", "3"); assert.Equal(p.t, 3, p.status()) },
		"killed":  func(p *testPod) { require.NoError(p.t, syscall.Kill(-p.process.Process.Pid, syscall.SIGKILL)) },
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

func TestWrapperHasNothingThatKubernetesExpands(t *testing.T) {
	assert.NotContains(t, wrapperScript, "$(")
	assert.NotContains(t, wrapperScript, "$$")
}
