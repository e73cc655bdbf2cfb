// Package render turns ExporterSets and VirtualTargetClasses into the objects
// that run their pools on two clusters.
//
// It is pure: it reads no file, clock or environment, and talks to no cluster.
// Input with the same meaning gives the same bytes.
package render

import (
	"cmp"
	"slices"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render/internal/shape"
	"github.com/jumpset/jumpset/render/internal/spec"
	"github.com/jumpset/jumpset/render/internal/tree"
)

// Options are the choices of one run.
type Options struct {
	// Cluster selects the objects to return; the default is All. The findings
	// cover both sides whichever is selected.
	Cluster Cluster
	// Namespace is for management-side input that has none.
	Namespace string
	// Target, if set, is the name of a credentials Secret. Of the objects for
	// target clusters, only those for the one that it reaches are returned.
	Target string
	// AllowEmpty accepts input with no pool in it.
	AllowEmpty bool
	// Strict makes every warning an error. Notes stay as they are.
	Strict bool
	// AcceptAll is for input that is only compared with: it may be older than a rule.
	AcceptAll bool
	// Earlier are findings from reading the input. They join the result's, and
	// an error among them means that some input is missing.
	Earlier finding.List
}

// Result is the outcome of one run.
type Result struct {
	// Objects is empty if there is any error, since Argo CD would prune whatever
	// a partial list lacked.
	Objects  []Object
	Findings finding.List
	// Pools is empty if there is any error.
	Pools []Pool
}

// Render renders the pools in documents, and passes other objects through.
func Render(documents []Document, options Options) Result {
	options.Cluster = cmp.Or(options.Cluster, All)
	findings := append(checkOptions(options), options.Earlier...)
	run := &run{options: options, incomplete: findings.HasErrors(), log: &tree.Log{}, sources: map[*Document]sources{}}

	in := run.intake(documents)
	pools := run.resolve(&in)
	built := run.build(pools, contentsOf(in.others))
	if !run.log.Failed() {
		checkIdentities(built)
	}
	passed := run.passThrough(in.others, pools, built)
	checkNames(passed, built)
	checkBackends(passed, built)
	checkContents(passed, built)
	chosen, unknown := run.chooseTarget(pools, passed)
	objects := chosen.objects(passed, built)
	if !run.log.Failed() {
		noteSize(objects, built)
	}

	findings = slices.DeleteFunc(findings, func(f finding.Finding) bool { return accepted(f, pools) })
	findings = slices.Concat(findings, unknown, run.log.Findings())
	if len(pools) == 0 && !options.AllowEmpty && !findings.HasErrors() {
		findings = append(findings, finding.NoPool.At("", "",
			"the input has no ExporterSet of provisioner kubevirt.jumpstarter.dev, and syncing it would prune every pool",
			"check the path, or say that this is meant with --allow-empty (allowEmpty for the function and the plugin)"))
	}
	for i := range findings {
		if options.Strict && findings[i].Severity == finding.Warning {
			findings[i].Severity = finding.Error
		}
	}
	if findings = findings.Sorted(); findings.HasErrors() {
		return Result{Findings: findings}
	}
	result := Result{
		Objects: slices.DeleteFunc(objects, func(o Object) bool { return !o.On(options.Cluster) }), Findings: findings,
	}
	for _, pool := range built {
		result.Pools = append(result.Pools, pool.summary)
	}
	return result
}

// accepted is for a finding from reading the input, which is about no one pool.
func accepted(found finding.Finding, pools []*spec.Pool) bool {
	c, _ := finding.CodeNamed(found.Code)
	return slices.ContainsFunc(pools, func(pool *spec.Pool) bool { return pool.SetAt.Accepts(c) })
}

// run is the state of one Render.
type run struct {
	options Options
	log     *tree.Log
	budget  tree.Budget
	// sources are those of the documents, by the first of each list.
	sources map[*Document]sources
	// incomplete says that some input could not be read, so that what seems to be
	// missing may not be.
	incomplete bool
}

func checkOptions(options Options) finding.List {
	var findings finding.List
	if _, err := ParseCluster(string(options.Cluster)); err != nil {
		findings = append(findings, finding.Setting.At("", "cluster", err.Error(), ""))
	}
	if message, remedy := shape.FormatFault("label", options.Namespace); options.Namespace != "" && message != "" {
		findings = append(findings, finding.Setting.At("", "namespace", message, remedy))
	}
	return findings
}

// Suggest is the remedy for a word that is none of some names.
func Suggest(word string, names []string) string { return tree.Suggest(word, names) }
