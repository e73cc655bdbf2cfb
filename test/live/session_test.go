//go:build live

package live_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jumpset/jumpset/internal/contract"
)

// session is a `jmp shell`, and the person who types into it.
type session struct {
	*lab
	cmd    *exec.Cmd
	input  io.WriteCloser
	output *bufio.Scanner
	// log is the file with what `jmp` itself has said.
	log string
	// forward is where the guest's SSH port is forwarded to, once it is.
	forward string
	// keyed says that its pool has keyPerLease.
	keyed bool
	// patience is how long a command may take, the wait for the lease included.
	patience time.Duration
}

var sessions atomic.Int32

func ofSet(set string) string { return "--selector=" + contract.LabelSet + "=" + set }

// shell starts `jmp shell`, which may then have to wait for a lease.
func (l *lab) shell(client string, flags ...string) *session {
	log := logFile(l.t, fmt.Sprintf("shell-%d-%s", sessions.Add(1), client))
	defer log.Close()
	s := &session{lab: l, log: log.Name(), patience: patience}
	s.cmd = exec.Command(program("jmp"),
		append(append([]string{"shell", "--client-config", clientFile(client)}, flags...), "--", "sh")...)
	s.cmd.Dir, s.cmd.Stderr, s.cmd.SysProcAttr = scratch, log, &syscall.SysProcAttr{Setpgid: true}
	s.cmd.Env = append(os.Environ(), "PATH="+program("")+":/usr/bin:/bin", "COLUMNS=1000")
	var err error
	s.input, err = s.cmd.StdinPipe()
	require.NoError(l.t, err)
	output, err := s.cmd.StdoutPipe()
	require.NoError(l.t, err)
	s.output = bufio.NewScanner(io.TeeReader(output,
		logFile(l.t, strings.TrimSuffix(log.Name()[len(logDir(l.t)):], ".log"))))
	require.NoError(l.t, s.cmd.Start())
	l.t.Cleanup(s.kill)
	return s
}

func (s *session) kill() { _ = syscall.Kill(-s.cmd.Process.Pid, syscall.SIGKILL) }

// enter types a command that must succeed, and returns what it prints. That goes through
// a file, since `jmp` writes its own log to the shell's output at any time.
func (s *session) enter(command string) string {
	s.t.Helper()
	defer time.AfterFunc(s.patience, s.kill).Stop()
	file := filepath.Base(s.log) + ".printed"
	_, err := fmt.Fprintf(s.input, "{ %s; } </dev/null >%[2]s 2>&1; code=$?; cat %[2]s; echo END $code\n",
		command, filepath.Join(scratch, file))
	require.NoError(s.t, err)
	for s.output.Scan() {
		if code, ended := strings.CutPrefix(s.output.Text(), "END "); ended {
			printed := folder{s.t, scratch}.read(file)
			require.Equal(s.t, "0", code, "%s\n%s", command, printed)
			return printed
		}
	}
	require.FailNow(s.t, "the shell ended", "during %q; see %s", command, s.log)
	return ""
}

// visit powers the VM on, and says a word to the guest through its forwarded SSH port.
func (s *session) visit(word string) visit {
	s.t.Helper()
	s.enter("j power on")
	return s.say(word)
}

// forwardSSH returns the local address of the guest's SSH port.
func (s *session) forwardSSH() string {
	s.t.Helper()
	if s.forward == "" {
		port := 10000 + sessions.Add(1)
		s.forward = fmt.Sprint("127.0.0.1:", port)
		s.enter(fmt.Sprintf("j ssh forward-tcp %d >/dev/null 2>&1 & forward=$!", port))
	}
	return s.forward
}

func (s *session) say(word string) (answer visit) {
	s.t.Helper()
	address := s.forwardSSH()
	require.EventuallyWithT(s.t, func(c *assert.CollectT) {
		connection, err := net.Dial("tcp", address)
		require.NoError(c, err)
		defer connection.Close()
		require.NoError(c, connection.SetDeadline(time.Now().Add(10*time.Second)))
		_, err = fmt.Fprintln(connection, word)
		require.NoError(c, err)
		require.NoError(c, json.NewDecoder(connection).Decode(&answer))
	}, patience, time.Second, "the guest's answer")
	return answer
}

// leave ends the shell, which releases a lease that it made.
func (s *session) leave() {
	s.t.Helper()
	s.enter(`test -z "$forward" || kill $forward`)
	defer time.AfterFunc(s.patience, s.kill).Stop()
	require.NoError(s.t, s.input.Close())
	for s.output.Scan() {
		continue
	}
	require.NoError(s.t, s.cmd.Wait(), "see %s", s.log)
}

// createLease makes a lease that outlasts a shell, and returns its name.
func (l *lab) createLease(client, selector string) string {
	return strings.TrimSpace(l.jmp(client, "create lease", selector, "--duration=1h", "--output=name"))
}

func (l *lab) jmp(client, command string, args ...string) string {
	l.t.Helper()
	return l.run(strings.Join(append([]string{program("jmp"), command, "--client-config", clientFile(client)}, args...),
		" "))
}
