package manual_test

import (
	"io/fs"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jumpset/jumpset/test/manual"
)

var (
	link        = regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]+))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor = regexp.MustCompile(`[^\w -]`)
	mention     = regexp.MustCompile(`\bdocs/[\w/-]+\.md`)
)

func anchorsOf(page manual.Page) (anchors []string) {
	for _, match := range heading.FindAllStringSubmatch(string(page), -1) {
		anchors = append(anchors,
			strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return anchors
}

func TestLinksLeadSomewhere(t *testing.T) {
	for _, page := range manual.Paths() {
		for _, match := range link.FindAllStringSubmatch(string(manual.Read(t, page)), -1) {
			target, anchor := page, match[2]
			if match[1] != "" {
				target = path.Join(path.Dir(page), match[1])
			}
			if _, err := fs.Stat(manual.Repository(), target); assert.NoError(t, err, page) && anchor != "" {
				assert.Contains(t, anchorsOf(manual.Read(t, target)), anchor, "%s links to %s", page, target)
			}
		}
	}
}

func TestMessagesAndCommentsNamePagesThatExist(t *testing.T) {
	pages := manual.Paths()
	for _, dir := range []string{"cmd", "health", "internal", "manifests", "plugin", "render", "test", "watcher"} {
		require.NoError(t, fs.WalkDir(manual.Repository(), dir, func(file string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				for _, page := range mention.FindAllString(string(manual.Read(t, file)), -1) {
					assert.Contains(t, pages, page, file)
				}
			}
			return err
		}))
	}
}

func TestTheREADMEListsEveryPage(t *testing.T) {
	listed := manual.Read(t, "README.md").Section(t, "Documentation")
	for _, page := range manual.Paths() {
		if strings.HasPrefix(page, "docs/") {
			assert.Contains(t, listed, "("+page+")")
		}
	}
}

// `make live` runs the commands of the longer page.
func TestTheREADMEsFirstLeaseIsThatOfGettingStarted(t *testing.T) {
	var commands string
	for _, step := range manual.Read(t, "docs/start.md").Section(t, "On two clusters").Steps() {
		commands += step.Command + "\n"
	}
	assert.Equal(t, []string{commands}, manual.Read(t, "README.md").Section(t, "A first lease").Blocks("sh"))
}

type complaints int

func (c *complaints) Errorf(string, ...any) { *c++ }

func TestOutputIsComparedWithThePage(t *testing.T) {
	step := manual.Page("```console\n$ status\npool  ready 12s\n…\ndone\n```\n").Steps()[0]
	for printed, want := range map[string]complaints{
		"pool ready 1m3s\nmore\nlines\ndone\n": 0,
		"pool ready 2s\ndone\n":                0,
		"pool failed 12s\ndone\n":              1,
		"pool ready 12s\ndone\nerror\n":        1,
	} {
		var got complaints
		step.AssertPrinted(&got, printed)
		assert.Equal(t, want, got, printed)
	}
}
