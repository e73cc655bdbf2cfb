package render

import (
	"bufio"
	"bytes"
	"io"
	"slices"

	"github.com/tidwall/pretty"
)

// batch is how many objects are encoded before they are written, which bounds
// the memory that output takes.
const batch = 1024

// WriteYAML writes objects as a YAML stream.
func WriteYAML(w io.Writer, objects []Object) error {
	return write(w, objects, "", "---\n", "", Object.YAML)
}

// WriteJSON writes objects as one v1 List.
func WriteJSON(w io.Writer, objects []Object) error {
	options := &pretty.Options{Prefix: "    ", Indent: "  "}
	return write(w, objects, "{\n  \"apiVersion\": \"v1\",\n  \"kind\": \"List\",\n  \"items\": [\n", ",\n", "\n  ]\n}\n", func(o Object) []byte {
		return bytes.TrimSuffix(pretty.PrettyOptions(o.JSON, options), []byte("\n"))
	})
}

func write(w io.Writer, objects []Object, head, separator, tail string, encode func(Object) []byte) error {
	// A bufio.Writer keeps its first error for Flush.
	out := bufio.NewWriterSize(w, 1<<16)
	_, _ = out.WriteString(head)
	before := ""
	for some := range slices.Chunk(objects, batch) {
		texts := make([][]byte, len(some))
		inParallel(len(some), func(i int) { texts[i] = encode(some[i]) })
		for _, text := range texts {
			_, _ = out.WriteString(before)
			_, _ = out.Write(text)
			before = separator
		}
	}
	_, _ = out.WriteString(tail)
	return out.Flush()
}
