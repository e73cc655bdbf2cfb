// Package lines bounds the values in YAML or JSON before it is parsed. A parser
// takes 160 bytes for each, however short it is.
package lines

import "bytes"

// Max is the most that one run takes.
const Max = 1_000_000

// Excess is the message for input that has more.
const Excess = "the input is over the limit of 1,000,000 lines, where a comma within a line counts as one more"

// Count counts the lines of a text, and the commas within them.
func Count(text []byte) int {
	count := func(part string) int { return bytes.Count(text, []byte(part)) }
	return count("\n") + count(",") - count(",\n") - count(",\r")
}
