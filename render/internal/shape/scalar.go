package shape

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xhit/go-str2duration/v2"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/jumpset/jumpset/internal/canonical"
	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render/internal/tree"
)

var (
	quantityType    = reflect.TypeFor[resource.Quantity]()
	durationType    = reflect.TypeFor[metav1.Duration]()
	intOrStringType = reflect.TypeFor[intstr.IntOrString]()
	bytesType       = reflect.TypeFor[[]byte]()
)

// What may be written for each kind of scalar, here and in the JSON Schema.
var (
	integerPattern = regexp.MustCompile(`^-?(0|[1-9][0-9]*)$`)
	// The lengths are bounded because ParseQuantity can take minutes on 1e999999999.
	quantityPattern = regexp.MustCompile(
		`^([0-9]{1,19}(\.[0-9]{0,9})?|\.[0-9]{1,9})( ?[KMGTPkmgtp][iI][bB]?|[mkMGTP]|[eE][0-9]{1,2})?$`)
	// A binary unit can mean only one thing, however it is spelt.
	binaryUnit = regexp.MustCompile(` ?[KMGTPkmgtp][iI][bB]?$`)
	// M is left out, which may mean months.
	durationPattern = regexp.MustCompile(`^(0|([0-9]{1,6}(\.[0-9]+)?(ms|m|[shdwSHDW]))+)$`)
	// kubectl reads YAML 1.1, where yes and on are true.
	booleanPattern = regexp.MustCompile(`^(([Tt]rue|TRUE|[Yy]es|YES|[Oo]n|ON)|false|False|FALSE|[Nn]o|NO|[Oo]ff|OFF)$`)
)

// Sizes lie between these. CDI refuses less, and totals must not overflow.
var minSize, maxQuantity = resource.MustParse("1Mi"), resource.MustParse("64Ti")

// formatSize marks a quantity of bytes.
const formatSize = "size"

func isScalar(t reflect.Type) bool {
	kind := t.Kind()
	return decodesItself(t) || (kind != reflect.Struct && kind != reflect.Map && kind != reflect.Slice)
}

func (d Decoder) scalar(at tree.At, v reflect.Value, rule Rule) bool {
	switch t := v.Type(); {
	case t == quantityType:
		return decodeQuantity(at, v, rule)
	case t == durationType:
		return decodeDuration(at, v)
	case t == intOrStringType && json.Unmarshal(at.Node().JSON(), v.Addr().Interface()) != nil:
		at.Reject(finding.InvalidValue, "expected a whole number or text, found "+at.Node().Kind.String(),
			"write it as text, in quotes")
		return false
	case decodesItself(t):
		withinLimits := true
		at.Node().Walk(func(n *tree.Node) { withinLimits = withinLimits && expect(at.To(n), n.Kind) })
		if !withinLimits {
			return false
		}
		if json.Unmarshal(at.Node().JSON(), v.Addr().Interface()) != nil {
			at.Reject(finding.InvalidValue, "the value is not a valid "+t.String(),
				"see this field in the Kubernetes API reference")
			return false
		}
		return true
	case t.Kind() == reflect.String:
		return d.text(at, v, rule)
	case t.Kind() == reflect.Bool:
		match := booleanPattern.FindStringSubmatch(at.Node().Text)
		v.SetBool(match != nil && match[2] != "")
		return match != nil || expect(at, tree.Bool)
	default:
		return decodeInteger(at, v, rule)
	}
}

func (d Decoder) text(at tree.At, v reflect.Value, rule Rule) bool {
	if !expect(at, tree.String) {
		return false
	}
	text := at.Node().Text
	if values := rule.Values(v.Type()); values != nil && !slices.Contains(values, text) && !at.Accepts(d.Unlisted) {
		at.Reject(cmp.Or(d.Unlisted, finding.InvalidValue), tree.Quote(text)+" is not allowed here",
			tree.Suggest(text, values))
		return false
	}
	if rule.Format != "" && !CheckFormat(at, rule.Format, text) {
		return false
	}
	v.SetString(text)
	return true
}

func decodeInteger(at tree.At, v reflect.Value, rule Rule) bool {
	n := at.Node()
	low, high := rule.bounds(v.Type())
	remedy := fmt.Sprintf("write a whole number from %d to %d", low, high)
	if high >= 1<<31-1 {
		remedy = fmt.Sprintf("write a whole number, %d or more", max(low, 0))
	}
	value, err := strconv.ParseInt(n.Text, 10, 64)
	switch {
	case n.Kind != tree.Number && n.Kind != tree.String:
		at.Reject(finding.InvalidValue, "expected a whole number, found "+n.Kind.String(), remedy)
	case !integerPattern.MatchString(n.Text):
		at.Reject(finding.InvalidValue, tree.Quote(n.Text)+" is not a whole number", remedy)
	case n.Octal():
		at.Reject(finding.InvalidValue, "a leading zero makes YAML read this number as octal", "remove the zero")
	case err != nil || value < low || value > high:
		at.Reject(finding.InvalidValue, tree.Quote(n.Text)+" is out of range", remedy)
	default:
		v.Set(reflect.ValueOf(value).Convert(v.Type()))
		return true
	}
	return false
}

func decodeQuantity(at tree.At, v reflect.Value, rule Rule) bool {
	n := at.Node()
	const remedy = "write a number and a unit, such as 512Mi or 8Gi"
	if n.Kind != tree.Number && n.Kind != tree.String {
		at.Reject(finding.InvalidValue, "expected a quantity, found "+n.Kind.String(), remedy)
		return false
	}
	if !quantityPattern.MatchString(n.Text) {
		at.Reject(finding.InvalidValue, tree.Quote(n.Text)+" is not a quantity", remedy)
		return false
	}
	q := resource.MustParse(binaryUnit.ReplaceAllStringFunc(n.Text, func(unit string) string {
		return strings.ToUpper(strings.TrimSpace(unit)[:1]) + "i"
	}))
	if q.Cmp(maxQuantity) > 0 {
		at.Reject(finding.InvalidValue, tree.Quote(n.Text)+" is more than the limit of "+maxQuantity.String(), remedy)
		return false
	}
	if rule.Format == formatSize {
		if !CheckSize(at, q) {
			return false
		}
		q.RoundUp(0)
	}
	v.Set(reflect.ValueOf(canonical.Quantity(q)))
	return true
}

// CheckSize reports a quantity of bytes that is too small to be meant.
func CheckSize(at tree.At, q resource.Quantity) bool {
	if q.Cmp(minSize) >= 0 {
		return true
	}
	text := at.Node().Text
	if integerPattern.MatchString(text) && !q.IsZero() {
		at.Reject(finding.InvalidValue, fmt.Sprintf("%s has no unit, so it means %[1]s bytes", text),
			fmt.Sprintf("write %sGi or %[1]sMi", text))
	} else {
		at.Reject(finding.InvalidValue, tree.Quote(text)+" is less than 1Mi",
			"write a size with a unit, such as 512Mi or 8Gi")
	}
	return false
}

func decodeDuration(at tree.At, v reflect.Value) bool {
	text := at.Node().Text
	duration, err := str2duration.ParseDuration(strings.ToLower(text))
	if err != nil || !durationPattern.MatchString(text) {
		at.Reject(finding.InvalidValue, tree.Quote(text)+" is not a duration",
			"write a number and a unit, such as 90s, 5m, 1h30m or 2d")
		return false
	}
	v.Set(reflect.ValueOf(metav1.Duration{Duration: duration}))
	return true
}
