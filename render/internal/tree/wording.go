package tree

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/jumpset/jumpset/internal/safe"
)

// maxQuoted is how much of a user's value a message repeats.
const maxQuoted = 80

// Quote returns a user's text as it may appear in a message.
func Quote(text string) string {
	text = safe.Redact(text) // before it is cut short, which may hide that it is a URL
	if runes := []rune(text); len(runes) > maxQuoted {
		text = string(runes[:maxQuoted]) + "…"
	}
	return strconv.Quote(text)
}

// Closest returns the candidate that word is probably a misspelling of, or "".
func Closest(word string, candidates []string) string {
	if len(word) > maxQuoted {
		return ""
	}
	best, limit := "", min(max(2, len(word)/4), len(word)-1, 3)
	for _, candidate := range candidates {
		distance := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(candidate))
		if distance <= limit && (distance < 2 || len(word) > 3 || letters(word) == letters(candidate)) {
			best, limit = candidate, distance-1
		}
	}
	return best
}

// letters are the same for two words with some of them swapped.
func letters(word string) string {
	return string(slices.Sorted(slices.Values([]byte(strings.ToLower(word)))))
}

// Suggest is the remedy for a word that is none of candidates.
func Suggest(word string, candidates []string) string {
	if closest := Closest(word, candidates); closest != "" {
		return fmt.Sprintf("did you mean %q?", closest)
	}
	if len(candidates) == 0 {
		return "remove it"
	}
	return "use one of " + strings.Join(candidates, ", ")
}
