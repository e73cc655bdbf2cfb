package safe

import (
	"strconv"
	"strings"
	"unicode"
)

// Printable is for all text that leaves the program for a person. It redacts, and escapes
// whatever would move the cursor, start a line or hide text.
func Printable(text string) string {
	var out strings.Builder
	for _, r := range Redact(text) {
		if unicode.IsPrint(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}
