package render

import (
	"io"

	"github.com/jumpset/jumpset/internal/canonical"
)

// WriteYAML writes objects as a YAML stream.
func WriteYAML(w io.Writer, objects []Object) error { return canonical.WriteStream(w, jsonOf(objects)) }

// WriteJSON writes objects as one v1 List.
func WriteJSON(w io.Writer, objects []Object) error {
	const head = "{\n  \"apiVersion\": \"v1\",\n  \"kind\": \"List\",\n  \"items\": [\n"
	if _, err := io.WriteString(w, head); err != nil {
		return err
	}
	if err := canonical.WriteIndented(w, jsonOf(objects), "    "); err != nil {
		return err
	}
	_, err := io.WriteString(w, "\n  ]\n}\n")
	return err
}

func jsonOf(objects []Object) [][]byte {
	values := make([][]byte, len(objects))
	for i, object := range objects {
		values[i] = object.JSON
	}
	return values
}
