package main

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func commandsIn(t *testing.T, page string) (blocks [][]string) {
	text, err := os.ReadFile("../../" + page)
	require.NoError(t, err)
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)\n```").FindAllStringSubmatch(string(text), -1) {
		blocks = append(blocks, strings.Split(block[1], "\n"))
	}
	return blocks
}

func TestTheREADMEsCommands(t *testing.T) {
	blocks := commandsIn(t, "README.md")
	require.Len(t, blocks, 2)
	// `make live` runs those of the other page.
	assert.Equal(t, slices.Concat(commandsIn(t, "docs/start.md")...)[:len(blocks[1])], blocks[1])

	t.Chdir("../..")
	got := jumpset(t, "", strings.Fields(strings.TrimPrefix(blocks[0][0], "go run ./cmd/jumpset"))...)
	assert.Equal(t, exitOK, got.code, got.stderr)
	assert.Contains(t, got.stdout, "kind: VirtualMachine")
}

var (
	markdownLink    = regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]+))?\)`)
	markdownHeading = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor     = regexp.MustCompile(`[^\w -]`)
)

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	repository := os.DirFS("../..")
	pages := []string{"examples/README.md"}
	for _, pattern := range []string{"*.md", "docs/*.md", "examples/*/README.md"} {
		found, err := fs.Glob(repository, pattern)
		require.NoError(t, err)
		pages = append(pages, found...)
	}
	for _, page := range pages {
		text, err := fs.ReadFile(repository, page)
		require.NoError(t, err)
		for _, link := range markdownLink.FindAllStringSubmatch(string(text), -1) {
			target := page
			if link[1] != "" {
				target = path.Join(path.Dir(page), link[1])
			}
			if _, err := fs.Stat(repository, target); assert.NoError(t, err, page) && link[2] != "" {
				assert.Contains(t, anchorsOf(t, repository, target), link[2], "%s links to %s", page, target)
			}
		}
	}
}

func anchorsOf(t *testing.T, repository fs.FS, page string) []string {
	text, err := fs.ReadFile(repository, page)
	require.NoError(t, err)
	var anchors []string
	for _, heading := range markdownHeading.FindAllStringSubmatch(string(text), -1) {
		anchors = append(anchors,
			strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return anchors
}
