package canonical

import (
	"bytes"
	"io"
	"runtime"
	"slices"

	"github.com/tidwall/pretty"

	"github.com/jumpset/jumpset/internal/parallel"
)

// chunk is how many values one core encodes before they are written, which
// bounds the memory that output takes.
const chunk = 512

// WriteStream writes JSON values as YAML documents.
func WriteStream(w io.Writer, values [][]byte) error {
	return write(w, values, "---\n", func() appender { return new(Layouts).AppendYAML })
}

// WriteSequence writes JSON values as the entries of a YAML block sequence.
func WriteSequence(w io.Writer, values [][]byte) error {
	return write(w, values, "", func() appender {
		var layouts Layouts
		var entry []byte
		return func(out, data []byte) []byte {
			entry = append(append(append(entry[:0], '['), data...), ']')
			return layouts.AppendYAML(out, entry)
		}
	})
}

// WriteIndented writes JSON values as the entries of an array, each line after a prefix.
func WriteIndented(w io.Writer, values [][]byte, prefix string) error {
	options := &pretty.Options{Prefix: prefix, Indent: "  "}
	return write(w, values, ",\n", func() appender {
		return func(out, data []byte) []byte {
			return append(out, bytes.TrimSuffix(pretty.PrettyOptions(data, options), []byte("\n"))...)
		}
	})
}

// appender adds one JSON value to out, in some format.
type appender func(out, data []byte) []byte

func write(w io.Writer, values [][]byte, separator string, newAppender func() appender) error {
	texts := make([][]byte, runtime.GOMAXPROCS(0))
	skip := len(separator) // none before the first value
	for chunks := range slices.Chunk(slices.Collect(slices.Chunk(values, chunk)), len(texts)) {
		parallel.For(len(chunks), func(i int) {
			add := newAppender()
			texts[i] = texts[i][:0]
			for _, value := range chunks[i] {
				texts[i] = add(append(texts[i], separator...), value)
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
