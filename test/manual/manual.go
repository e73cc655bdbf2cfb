// Package manual reads the project's pages, so that tests can do what they say. Only tests import it.
package manual

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Page is Markdown.
type Page string

// Repository has the project's files.
func Repository() fs.FS {
	_, file, _, _ := runtime.Caller(0)
	return os.DirFS(filepath.Join(filepath.Dir(file), "..", ".."))
}

// Paths lists every page.
func Paths() (paths []string) {
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/*/*.md", "examples/*.md", "examples/*/*.md"} {
		found, _ := fs.Glob(Repository(), pattern) // it fails only for a malformed pattern
		paths = append(paths, found...)
	}
	return paths
}

// Read returns the page at a path in the repository.
func Read(t testing.TB, path string) Page {
	t.Helper()
	text, err := fs.ReadFile(Repository(), path)
	require.NoError(t, err)
	return Page(text)
}

// Section returns what stands under a heading of the second level.
func (p Page) Section(t testing.TB, heading string) Page {
	t.Helper()
	_, rest, found := strings.Cut(string(p), "\n## "+heading+"\n")
	require.True(t, found, "no section is headed %q", heading)
	section, _, _ := strings.Cut(rest, "\n## ")
	return Page(section)
}

// Blocks returns the content of each code block in a language.
func (p Page) Blocks(language string) (blocks []string) {
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(string(p), -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

// Step is a command in a console block, and the lines that the page shows after it.
type Step struct {
	Command string
	Shown   []string
}

// Steps returns those of all console blocks.
func (p Page) Steps() (steps []Step) {
	for line := range strings.Lines(strings.Join(p.Blocks("console"), "")) {
		if command, ok := strings.CutPrefix(strings.TrimSpace(line), "$ "); ok {
			steps = append(steps, Step{Command: command})
		} else {
			last := &steps[len(steps)-1]
			last.Shown = append(last.Shown, line)
		}
	}
	return steps
}

var (
	spaces = regexp.MustCompile(`\s+`)
	// A time differs from run to run.
	times = regexp.MustCompile(`\b(\d+m)?\d+(\.\d+)?[sm]\b`)
)

// AssertPrinted compares what the command has printed with what the page shows, in which "…" stands for anything.
func (s Step) AssertPrinted(t assert.TestingT, printed string) {
	plain := func(text string) string { return spaces.ReplaceAllString(times.ReplaceAllString(text, "0s"), "") }
	shown := strings.Join(s.Shown, "")
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(plain(shown)), "…", ".*") + "$"
	assert.True(t, regexp.MustCompile(pattern).MatchString(plain(printed)),
		"the page shows\n$ %s\n%sbut that prints\n%s", s.Command, shown, printed)
}
