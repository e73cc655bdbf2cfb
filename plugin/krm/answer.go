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
	"github.com/jumpset/jumpset/render"
)

// answer is the function's output.
type answer struct {
	// kept are items that go back with their comments and their layout.
	kept []*yaml.RNode
	// rendered stay JSON until they are written. As nodes they would take ten times the time and the memory.
	rendered [][]byte
	findings render.Findings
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

var severities = map[render.Severity]framework.Severity{
	render.Error: framework.Error, render.Warning: framework.Warning, render.Note: framework.Info,
}

func results(findings render.Findings) framework.Results {
	var all framework.Results
	for _, finding := range findings {
		result := &framework.Result{Severity: severities[finding.Severity], Message: finding.Message}
		if finding.Remedy != "" {
			result.Message += "; " + finding.Remedy
		}
		result.Message += " [" + finding.Code + "]"
		result.Tags = map[string]string{"code": finding.Code}
		if object := finding.Object; object.Kind != "" {
			result.ResourceRef = &yaml.ResourceIdentifier{
				TypeMeta: yaml.TypeMeta{APIVersion: object.APIVersion, Kind: object.Kind},
				NameMeta: yaml.NameMeta{Namespace: object.Namespace, Name: object.Name},
			}
		}
		if finding.Field != "" {
			result.Field = &framework.Field{Path: finding.Field}
		}
		if finding.File != "" {
			result.File = &framework.File{Path: finding.File}
		}
		all = append(all, result)
	}
	return all
}
