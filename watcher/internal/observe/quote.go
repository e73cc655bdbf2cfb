package observe

import (
	"regexp"
	"slices"
	"strings"

	"github.com/jumpset/jumpset/internal/safe"
)

// Brief fits another program's message into a sentence of ours. CDI's have the URL
// that it fetches.
func Brief(message string) string {
	const limit = 300
	text := []rune(strings.TrimSuffix(strings.Join(strings.Fields(safe.Redact(message)), " "), "."))
	if len(text) > limit {
		return string(text[:limit]) + "..."
	}
	return string(text)
}

var (
	// jwt is the form of Jumpstarter's tokens and of a ServiceAccount's, whole or cut short.
	jwt = regexp.MustCompile(`eyJ[\w.-]*`)
	// escapes are what colours a console or moves its cursor.
	escapes = regexp.MustCompile(`\x1b(\[[0-9;?=]*[@-~]|.)|[\x00-\x08\x0e-\x1f]`)
)

// LastLines returns so many of another program's log, less the empty ones, each made Brief.
func LastLines(text string, most int) (lines []string) {
	for _, line := range slices.Backward(strings.Split(text, "\n")) {
		if line = Brief(jwt.ReplaceAllString(escapes.ReplaceAllString(line, ""), "REDACTED")); line != "" {
			lines = append(lines, line)
		}
		if len(lines) == most {
			break
		}
	}
	slices.Reverse(lines)
	return lines
}
