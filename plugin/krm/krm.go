// Package krm runs the renderer as a KRM function, for kustomize and kpt, and as
// a kustomize exec plugin. It knows those hosts, and nothing of what a pool is.
package krm

import (
	"io"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/fn/framework"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/kio/kioutil"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/jumpset/jumpset/plugin/internal/settings"
	"github.com/jumpset/jumpset/render"
)

// Run reads a ResourceList and writes one, with the findings as its results.
// The caller must exit non-zero if they hold an error.
func Run(in io.Reader, out io.Writer) (render.Findings, error) {
	in, findings, err := readStream(in)
	if err != nil || findings != nil {
		return findings, err
	}
	read := false
	err = framework.Execute(framework.ResourceListProcessorFunc(func(list *framework.ResourceList) (err error) {
		read = true
		process := transform
		if isPackage(list.Items) {
			process = update
		}
		list.Items, findings, err = process(list.Items, list.FunctionConfig)
		list.Results = results(findings)
		return err
	}), &kio.ByteReadWriter{Reader: in, Writer: out, KeepReaderAnnotations: true, OmitReaderAnnotations: true})
	if !read {
		return unreadable("a ResourceList"), nil
	}
	return findings, err
}

// unreadable leaves out the parser's own message, which may quote a Secret.
func unreadable(expected string) render.Findings {
	return settings.Fault("", "standard input is not "+expected+" of objects",
		"let kustomize or kpt run this command, or use `jumpset render -f -`")
}

// isPackage reports whether the items are files that the host will overwrite
// with the function's output.
func isPackage(items []*yaml.RNode) bool {
	return !slices.ContainsFunc(items, fromKustomize) &&
		slices.ContainsFunc(items, func(item *yaml.RNode) bool { return pathOf(item) != "" })
}

func documents(items []*yaml.RNode) (docs []render.Document) {
	for _, item := range items {
		docs = appendUnwrapped(docs, pathOf(item), item)
	}
	return docs
}

// appendUnwrapped opens Lists, which kpt hands over whole.
func appendUnwrapped(docs []render.Document, file string, node *yaml.RNode) []render.Document {
	list := node.Field("items")
	if list == nil || list.Value.YNode().Kind != yaml.SequenceNode || !strings.HasSuffix(node.GetKind(), "List") {
		return append(docs, render.Document{File: file, Node: node, NoLines: true})
	}
	for _, item := range list.Value.Content() {
		docs = appendUnwrapped(docs, file, yaml.NewRNode(item))
	}
	return docs
}

func pathOf(item *yaml.RNode) string {
	path, _, _ := kioutil.GetFileAnnotations(item)
	return path
}

func refOf(item *yaml.RNode) render.Ref {
	return render.Ref{APIVersion: item.GetApiVersion(), Kind: item.GetKind(), Namespace: item.GetNamespace(), Name: item.GetName()}
}

var severities = map[render.Severity]framework.Severity{
	render.Error: framework.Error, render.Warning: framework.Warning, render.Note: framework.Info,
}

func results(findings render.Findings) framework.Results {
	var list framework.Results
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
		list = append(list, result)
	}
	return list
}
