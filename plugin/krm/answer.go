package krm

import (
	"bytes"
	"io"
	"maps"
	"slices"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
	"sigs.k8s.io/kustomize/kyaml/fn/framework"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/jumpset/jumpset/internal/canonical"
	"github.com/jumpset/jumpset/internal/finding"
)

// answer is the function's output.
type answer struct {
	// kept are items that go back with their comments and their layout.
	kept []*yaml.RNode
	// rendered stay JSON until they are written. As nodes they would take ten times the time and the memory.
	rendered [][]byte
	findings finding.List
}

func annotate(object []byte, annotations map[string]string) (_ []byte, err error) {
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		object, err = sjson.SetBytes(object, "metadata.annotations."+gjson.Escape(key), annotations[key])
		if err != nil {
			return nil, err
		}
	}
	return object, nil
}

func (a answer) writeStream(out io.Writer) error {
	if len(a.kept) > 0 {
		if err := (kio.ByteWriter{Writer: out, KeepReaderAnnotations: true}).Write(a.kept); err != nil {
			return err
		}
		if _, err := io.WriteString(out, "---\n"); err != nil {
			return err
		}
	}
	return canonical.WriteStream(out, a.rendered)
}

// resourceList has its items last, so that more can follow.
type resourceList struct {
	yaml.TypeMeta  `yaml:",inline"`
	FunctionConfig *yaml.Node        `yaml:"functionConfig,omitempty"`
	Results        framework.Results `yaml:"results,omitempty"`
	Items          []*yaml.Node      `yaml:"items"`
}

// writeList answers in the kind of list that was read.
func (a answer) writeList(out io.Writer, read *kio.ByteReader) error {
	head := resourceList{
		TypeMeta:       yaml.TypeMeta{APIVersion: read.WrappingAPIVersion, Kind: read.WrappingKind},
		FunctionConfig: read.FunctionConfig.YNode(), Results: results(a.findings),
	}
	for _, item := range a.kept {
		head.Items = append(head.Items, item.YNode())
	}
	text, err := yaml.Marshal(head)
	if err != nil {
		return err
	}
	if len(a.kept) == 0 && len(a.rendered) > 0 {
		text = append(bytes.TrimSuffix(text, []byte(" []\n")), '\n')
	}
	if _, err := out.Write(text); err != nil {
		return err
	}
	return canonical.WriteSequence(out, a.rendered)
}

var severities = map[finding.Severity]framework.Severity{
	finding.Error: framework.Error, finding.Warning: framework.Warning, finding.Note: framework.Info,
}

func results(findings finding.List) framework.Results {
	var all framework.Results
	for _, found := range findings {
		result := &framework.Result{Severity: severities[found.Severity], Message: found.Message}
		if found.Remedy != "" {
			result.Message += "; " + found.Remedy
		}
		result.Message += " [" + found.Code + "]"
		result.Tags = map[string]string{"code": found.Code}
		if object := found.Object; object.Kind != "" {
			result.ResourceRef = &yaml.ResourceIdentifier{
				TypeMeta: yaml.TypeMeta{APIVersion: object.APIVersion, Kind: object.Kind},
				NameMeta: yaml.NameMeta{Namespace: object.Namespace, Name: object.Name},
			}
		}
		if found.Field != "" {
			result.Field = &framework.Field{Path: found.Field}
		}
		if found.File != "" {
			result.File = &framework.File{Path: found.File}
		}
		all = append(all, result)
	}
	return all
}
