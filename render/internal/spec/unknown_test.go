package spec

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumpset/jumpset/render/internal/shape"
)

func TestOtherNamesLeadToParameters(t *testing.T) {
	for word, path := range otherNames {
		at := reflect.TypeFor[Parameters]()
		for name := range strings.SplitSeq(strings.ReplaceAll(path, "[]", ""), ".") {
			if at.Kind() == reflect.Slice {
				at = at.Elem()
			}
			fields := shape.Fields(at)
			i := slices.IndexFunc(fields, func(field shape.Field) bool { return field.Name == name })
			require.GreaterOrEqual(t, i, 0, "%s: %s", word, path)
			at = shape.Bare(fields[i].Type)
		}
	}
}
