package main

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheREADMEsCommandsWork(t *testing.T) {
	readme, err := os.ReadFile("../../README.md")
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(filepath.Join(dir, "examples"), os.DirFS("../../examples")))
	t.Chdir(dir)

	blocks := regexp.MustCompile("(?s)```sh\n.*?```").FindAllString(string(readme), -1)
	commands := regexp.MustCompile(`(?m)^(?:go run \./cmd/)?jumpset (.*)$`).FindAllStringSubmatch(strings.Join(blocks, "\n"), -1)
	require.Len(t, commands, 4)
	for _, command := range commands {
		got := jumpset(t, "", strings.Fields(command[1])...)
		assert.Equal(t, exitOK, got.code, "%s: %s", command[0], got.stderr)
		assert.NotEmpty(t, got.stdout+got.stderr, command[0])
	}
}

var (
	markdownLink    = regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]+))?\)`)
	markdownHeading = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor     = regexp.MustCompile(`[^\w -]`)
)

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	repository := os.DirFS("../..")
	pages := []string{"README.md", "examples/README.md"}
	for _, pattern := range []string{"docs/*.md", "examples/*/README.md"} {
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
		anchors = append(anchors, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return anchors
}
