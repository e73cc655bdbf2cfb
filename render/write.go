package render

import (
	"bytes"
	"io"
	"runtime"
	"slices"

	"github.com/tidwall/pretty"

	"github.com/jumpset/jumpset/render/internal/canonical"
)

// chunk is how many objects one core encodes before they are written, which
// bounds the memory that output takes.
const chunk = 512

// WriteYAML writes objects as a YAML stream.
func WriteYAML(w io.Writer, objects []Object) error {
	return write(w, objects, "---\n", func() appender { return new(canonical.Layouts).AppendYAML })
}

// WriteJSON writes objects as one v1 List.
func WriteJSON(w io.Writer, objects []Object) error {
	if _, err := io.WriteString(w, "{\n  \"apiVersion\": \"v1\",\n  \"kind\": \"List\",\n  \"items\": [\n"); err != nil {
		return err
	}
	if err := write(w, objects, ",\n", func() appender { return appendListItem }); err != nil {
		return err
	}
	_, err := io.WriteString(w, "\n  ]\n}\n")
	return err
}

func appendListItem(out, data []byte) []byte {
	item := pretty.PrettyOptions(data, &pretty.Options{Prefix: "    ", Indent: "  "})
	return append(out, bytes.TrimSuffix(item, []byte("\n"))...)
}

// appender adds one object's JSON to out, in some format.
type appender func(out, data []byte) []byte

func write(w io.Writer, objects []Object, separator string, newAppender func() appender) error {
	texts := make([][]byte, runtime.GOMAXPROCS(0))
	skip := len(separator) // none before the first object
	for chunks := range slices.Chunk(slices.Collect(slices.Chunk(objects, chunk)), len(texts)) {
		inParallel(len(chunks), func(i int) {
			add := newAppender()
			texts[i] = texts[i][:0]
			for _, object := range chunks[i] {
				texts[i] = add(append(texts[i], separator...), object.JSON)
			}
		})
		for _, text := range texts[:len(chunks)] {
			if _, err := w.Write(text[skip:]); err != nil {
				return err
			}
			skip = 0
		}
	}
	return nil
}
