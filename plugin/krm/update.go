package krm

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/kio/filters"
	"sigs.k8s.io/kustomize/kyaml/kio/kioutil"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/jumpset/jumpset/internal/canonical"
	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/render"
)

const generatedDir = "generated"

// update renders a package in place. The host deletes every file that is left
// out, so the user's all come back, and after an error so does everything else.
func update(items []*yaml.RNode, config *yaml.RNode) (answer, error) {
	options, findings := readConfig(config)
	if findings = append(findings, checkSize(items)...); findings.HasErrors() {
		return answer{kept: items, findings: findings}, nil
	}
	input := documents(slices.DeleteFunc(slices.Clone(items), func(item *yaml.RNode) bool {
		return isGenerated(item, render.All) || config != nil && refOf(item) == refOf(config)
	}))
	// Only with both sides can one tell what was consumed from what passes through.
	side := cmp.Or(options.Cluster, render.All)
	options.Cluster = render.All
	result := render.Render(input, options)
	if result.Findings.HasErrors() {
		return answer{kept: items, findings: result.Findings}, nil
	}
	files, err := generate(result.Objects, side)
	if err == nil {
		err = markConsumed(input, result.Objects)
	}
	if err != nil {
		return answer{}, err
	}
	kept := slices.DeleteFunc(items, func(item *yaml.RNode) bool { return isGenerated(item, side) })
	return answer{kept, files, result.Findings}, nil
}

// isGenerated tells jumpset's own files from any that a user keeps among them.
func isGenerated(item *yaml.RNode, side render.Cluster) bool {
	annotations := item.GetAnnotations()
	return belongsTo(pathOf(item), side) &&
		(annotations[contract.AnnotationPool] != "" || annotations[contract.AnnotationCopyOf] != "")
}

func belongsTo(file string, side render.Cluster) bool {
	if side == render.All {
		return belongsTo(file, render.Management) || belongsTo(file, render.Target)
	}
	return strings.HasPrefix(file, path.Join(generatedDir, string(side))+"/")
}

// generate returns one side's files. An object that passes through is copied,
// so that each folder is all that its cluster needs.
func generate(objects []render.Object, side render.Cluster) (files [][]byte, err error) {
	for _, object := range objects {
		if object.Source != nil && belongsTo(object.Source.File, render.All) {
			continue // the user has put it there already
		}
		for _, file := range object.Paths() {
			if file = path.Join(generatedDir, file); !belongsTo(file, side) {
				continue
			}
			//nolint:staticcheck // older hosts know no other
			annotations := map[string]string{kioutil.PathAnnotation: file, kioutil.LegacyPathAnnotation: file}
			if object.Source != nil {
				annotations[contract.AnnotationCopyOf] = object.Source.File
			}
			text, err := annotate(object.JSON, annotations)
			if err != nil {
				return nil, err
			}
			if object.Source != nil {
				text = canonical.Sorted(text)
			}
			files = append(files, text)
		}
	}
	return files, nil
}

// markConsumed keeps the sets and classes from being applied with the package,
// where Jumpstarter's own provisioner would act on them too.
func markConsumed(input []render.Document, objects []render.Object) error {
	passing := map[*yaml.RNode]bool{}
	for _, object := range objects {
		if object.Source != nil {
			passing[object.Source.Node] = true
		}
	}
	for _, document := range input {
		item := document.Node
		marked := item.GetAnnotations()[filters.LocalConfigAnnotation] == "true"
		if passing[item] || marked || !strings.HasPrefix(item.GetApiVersion(), "virtualtarget.jumpstarter.dev/") {
			continue
		}
		if err := item.PipeE(yaml.SetAnnotation(filters.LocalConfigAnnotation, "true")); err != nil {
			return err
		}
	}
	return nil
}
