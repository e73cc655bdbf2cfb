package render

import "bytes"

// MaxLines bounds the values in YAML or JSON before it is parsed. A parser takes 160
// bytes for each, however short it is.
const MaxLines = 1_000_000

// TooManyLines is the message for input that has more.
const TooManyLines = "the input is over the limit of 1,000,000 lines, where a comma within a line counts as one more"

// CountLines counts the lines of a text, and the commas within them.
func CountLines(text []byte) int {
	count := func(part string) int { return bytes.Count(text, []byte(part)) }
	return count("\n") + count(",") - count(",\n") - count(",\r")
}
