package canonical

import "bytes"

// gap stands for a name in a layout.
const gap = "jumpset-gap"

// Layouts gives what YAML gives, faster, for many objects that differ only in
// names, as replicas do. The emitter is most of a render's time, so it is run
// once for each layout and once for each name, and the results are reused. The
// zero value is ready; it is not safe for concurrent use.
type Layouts struct {
	// layouts holds the text around the gaps, by the JSON that has them.
	layouts map[string][][]byte
	// names holds each name's YAML, by its JSON.
	names map[string][]byte
}

// AppendYAML appends YAML(data) to out. data is compact JSON.
func (l *Layouts) AppendYAML(out, data []byte) []byte {
	if l.layouts == nil {
		l.layouts, l.names = map[string][][]byte{}, map[string][]byte{}
	}
	if bytes.Contains(data, []byte(gap)) {
		return append(out, YAML(data)...)
	}
	gapped, names := cutNames(data)
	parts, known := l.layouts[string(gapped)]
	if !known {
		parts = bytes.Split(YAML(gapped), []byte(gap))
		l.layouts[string(gapped)] = parts
	}
	if len(parts) != len(names)+1 {
		return append(out, YAML(data)...) // an escape in data spelt out a gap
	}
	for i, name := range names {
		text, known := l.names[string(name)]
		if !known {
			text = bytes.TrimSuffix(YAML(name), []byte("\n"))
			l.names[string(name)] = text
		}
		out = append(append(out, parts[i]...), text...)
	}
	return append(out, parts[len(names)]...)
}

// cutNames replaces the string values that are names by gaps, and returns them.
func cutNames(data []byte) (gapped []byte, names [][]byte) {
	gapped = make([]byte, 0, len(data)+len(gap))
	for {
		start := bytes.IndexByte(data, '"')
		if start < 0 {
			return append(gapped, data...), names
		}
		length, isName := scanString(data[start:])
		end := start + length
		if isName && !bytes.HasPrefix(data[end:], []byte(":")) {
			gapped, names = append(append(gapped, data[:start]...), `"`+gap+`"`...), append(names, data[start:end])
		} else {
			gapped = append(gapped, data[:end]...)
		}
		data = data[end:]
	}
}

// scanString measures the JSON string that starts data. It is a name if it has a
// digit and only printable ASCII without spaces: such text is never folded, so it
// looks the same wherever it stands and moves nothing around it.
func scanString(data []byte) (length int, isName bool) {
	digit, simple := false, true
	for length = 1; data[length] != '"'; length++ {
		c := data[length]
		digit = digit || ('0' <= c && c <= '9')
		simple = simple && ' ' < c && c <= '~' && c != '\\'
		if c == '\\' {
			length++
		}
	}
	return length + 1, digit && simple
}
