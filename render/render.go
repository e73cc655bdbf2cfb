// Package render turns ExporterSets and VirtualTargetClasses into the objects
// that run their pools on two clusters.
//
// It is pure: it reads no file, clock or environment, and talks to no cluster.
// Input with the same meaning gives the same bytes.
package render

import (
	"cmp"
	"slices"

	"github.com/jumpset/jumpset/render/internal/shape"
	"github.com/jumpset/jumpset/render/internal/tree"
)

// Options are the choices of one run.
type Options struct {
	// Cluster selects the objects to return; the default is All. The findings
	// cover both sides whichever is selected.
	Cluster Cluster
	// Namespace is for management-side input that has none.
	Namespace string
	// AllowEmpty accepts input with no pool in it.
	AllowEmpty bool
	// Strict makes every warning an error. Notes stay as they are.
	Strict bool
	// Earlier are findings from reading the input. They join the result's, and
	// an error among them means that some input is missing.
	Earlier Findings
}

// Result is the outcome of one run.
type Result struct {
	// Objects is empty if there is any error, since Argo CD would prune whatever
	// a partial list lacked.
	Objects  []Object
	Findings Findings
	// Pools is empty if there is any error.
	Pools []Pool
}

// Render renders the pools in documents, and passes other objects through.
func Render(documents []Document, options Options) Result {
	options.Cluster = cmp.Or(options.Cluster, All)
	findings := append(checkOptions(options), options.Earlier...)
	run := &run{options: options, incomplete: findings.HasErrors(), reader: tree.Reader{Log: &tree.Log{}}}

	in := run.intake(documents)
	pools := run.resolve(&in)
	objects := run.passThrough(in.others, pools)
	made, summaries := run.build(pools, objects)

	findings = append(findings, findingsOf(run.reader.Log)...)
	if len(pools) == 0 && !options.AllowEmpty && !findings.HasErrors() {
		findings = append(findings, Finding{
			Severity: Error,
			Message:  "the input has no ExporterSet of provisioner kubevirt.jumpstarter.dev, and syncing it would prune every pool",
			Remedy:   "check the path, or say that this is meant with --allow-empty (allowEmpty for the function and the plugin)",
		})
	}
	for i := range findings {
		if options.Strict && findings[i].Severity == Warning {
			findings[i].Severity = Error
		}
	}
	if findings = findings.sorted(); findings.HasErrors() {
		return Result{Findings: findings}
	}
	return Result{Objects: selectCluster(objects, made, options.Cluster), Findings: findings, Pools: summaries}
}

// run is the state of one Render.
type run struct {
	options Options
	reader  tree.Reader
	// incomplete says that some input could not be read, so that what seems to be
	// missing may not be.
	incomplete bool
}

func checkOptions(options Options) Findings {
	var findings Findings
	if _, err := ParseCluster(string(options.Cluster)); err != nil {
		findings = append(findings, Finding{Severity: Error, Field: "cluster", Message: err.Error()})
	}
	if message, remedy := shape.FormatFault("label", options.Namespace); options.Namespace != "" && message != "" {
		findings = append(findings, Finding{Severity: Error, Field: "namespace", Message: message, Remedy: remedy})
	}
	return findings
}

// selectCluster puts what passes through first, since it may hold the namespaces.
func selectCluster(passed []passed, made []Object, cluster Cluster) []Object {
	objects := make([]Object, 0, len(passed)+len(made))
	for _, p := range passed {
		objects = append(objects, p.Object)
	}
	return slices.DeleteFunc(append(objects, made...), func(o Object) bool { return !o.On(cluster) })
}
