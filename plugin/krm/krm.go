// Package krm runs the renderer as a KRM function, for kustomize and kpt, and as
// a kustomize exec plugin. It knows those hosts, and nothing of what a pool is.
package krm

import (
	"io"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/kio/kioutil"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/plugin/internal/settings"
	"github.com/jumpset/jumpset/render"
)

// Run reads a ResourceList and writes one, with the findings as its results.
// The caller must exit non-zero if they hold an error.
func Run(in io.Reader, out io.Writer) (finding.List, error) {
	in, findings, err := readStream(in)
	if err != nil || findings != nil {
		return findings, err
	}
	reader := &kio.ByteReader{Reader: in, OmitReaderAnnotations: true}
	items, err := reader.Read()
	if err != nil {
		return unreadable("a ResourceList"), nil //nolint:nilerr // it has become a finding
	}
	process := transform
	if isPackage(items) {
		process = update
	}
	answer, err := process(items, reader.FunctionConfig)
	if err != nil {
		return nil, err
	}
	if reader.WrappingKind == "" {
		return answer.findings, answer.writeStream(out)
	}
	return answer.findings, answer.writeList(out, reader)
}

// unreadable leaves out the parser's own message, which may quote a Secret.
func unreadable(expected string) finding.List {
	return settings.Fault("", "standard input is not "+expected+" of objects",
		"let kustomize or kpt run this command, or use `jumpset render -f -`")
}

// isPackage reports whether the items are files that the host will overwrite
// with the function's output.
func isPackage(items []*yaml.RNode) bool {
	return !slices.ContainsFunc(items, fromKustomize) &&
		slices.ContainsFunc(items, func(item *yaml.RNode) bool { return pathOf(item) != "" })
}

// documents opens Lists, which kpt hands over whole.
func documents(items []*yaml.RNode) (docs []render.Document) {
	for _, item := range items {
		for _, node := range render.OpenList(item.YNode()) {
			docs = append(docs, render.Document{File: pathOf(item), Node: yaml.NewRNode(node), NoLines: true})
		}
	}
	return docs
}

func pathOf(item *yaml.RNode) string {
	path, _, _ := kioutil.GetFileAnnotations(item)
	return path
}

func refOf(item *yaml.RNode) render.Ref {
	return render.Ref{
		APIVersion: item.GetApiVersion(), Kind: item.GetKind(), Namespace: item.GetNamespace(), Name: item.GetName(),
	}
}
