package admission

import (
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render/internal/shape"
	"github.com/jumpset/jumpset/render/internal/tree"
)

// placement has the scheduler's rules. A VM that breaks one syncs, and its
// launcher pod is refused at power-on.
func placement(
	at tree.At, nodes map[string]string, affinity *corev1.Affinity,
	tolerations []corev1.Toleration, spread []corev1.TopologySpreadConstraint,
) {
	NodeSelector(at.Key("nodeSelector"), nodes)
	Tolerations(at.Key("tolerations"), tolerations)
	checkSpread(at.Key("topologySpreadConstraints"), spread)
	if affinity == nil {
		return
	}
	checkNodeAffinity(at.Key("affinity", "nodeAffinity"), affinity.NodeAffinity)
	checkPodAffinity(at.Key("affinity", "podAffinity"), affinity.PodAffinity)
	checkPodAffinity(at.Key("affinity", "podAntiAffinity"), (*corev1.PodAffinity)(affinity.PodAntiAffinity))
}

// NodeSelector checks a map of labels.
func NodeSelector(at tree.At, selector map[string]string) {
	for key, value := range selector {
		shape.CheckFormat(at.Key(key), "qualifiedName", key)
		shape.CheckFormat(at.Key(key), "labelValue", value)
	}
}

// Tolerations checks what the fields of each toleration say together.
func Tolerations(list tree.At, tolerations []corev1.Toleration) {
	for i, toleration := range tolerations {
		exists := toleration.Operator == corev1.TolerationOpExists
		switch at := list.Index(i); {
		case !at.Sound():
		case toleration.Key == "" && !exists:
			at.Key("key").Report(finding.Scheduling, "a toleration without a key must have operator Exists",
				"add a key, or operator: Exists")
		case exists && toleration.Value != "":
			at.Key("value").Report(finding.Scheduling, "operator Exists takes no value",
				"remove it, or use operator Equal")
		case toleration.TolerationSeconds != nil && toleration.Effect != corev1.TaintEffectNoExecute:
			at.Key("tolerationSeconds").Report(finding.Scheduling, "this needs effect NoExecute",
				"set that effect, or remove this")
		}
	}
}

// Selector checks a label selector, and returns it unless it is at fault.
func Selector(at tree.At, selector *metav1.LabelSelector) labels.Selector {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err == nil {
		return parsed
	}
	// The library's message depends on map order, so look for the causes here.
	NodeSelector(at.Key("matchLabels"), selector.MatchLabels)
	for i := range selector.MatchExpressions {
		one := metav1.LabelSelector{MatchExpressions: selector.MatchExpressions[i : i+1]}
		at := at.Key("matchExpressions").Index(i)
		if _, err := metav1.LabelSelectorAsSelector(&one); err != nil && at.Sound() {
			at.Report(finding.Scheduling, err.Error(), "In and NotIn need values; Exists and DoesNotExist take none")
		}
	}
	return nil
}

func checkSpread(list tree.At, constraints []corev1.TopologySpreadConstraint) {
	seen := map[string]bool{}
	for i, constraint := range constraints {
		at, key := list.Index(i), constraint.TopologyKey+" "+string(constraint.WhenUnsatisfiable)
		if seen[key] {
			at.Report(finding.Scheduling, "another constraint has the same topologyKey and whenUnsatisfiable", "keep one")
		}
		seen[key] = true
		if constraint.MinDomains != nil && constraint.WhenUnsatisfiable == corev1.ScheduleAnyway {
			at.Key("minDomains").Report(finding.Scheduling, "this needs whenUnsatisfiable: DoNotSchedule",
				"set that, or remove this")
		}
		Selector(at.Key("labelSelector"), constraint.LabelSelector)
	}
}

const (
	required  = "requiredDuringSchedulingIgnoredDuringExecution"
	preferred = "preferredDuringSchedulingIgnoredDuringExecution"
)

func checkNodeAffinity(at tree.At, affinity *corev1.NodeAffinity) {
	if affinity == nil {
		return
	}
	if selector := affinity.RequiredDuringSchedulingIgnoredDuringExecution; selector != nil {
		terms := at.Key(required, "nodeSelectorTerms")
		if len(selector.NodeSelectorTerms) == 0 && terms.Given() {
			terms.Report(finding.Scheduling, "no node can match an empty list", "add a term")
		}
		for i, term := range selector.NodeSelectorTerms {
			checkNodeTerm(terms.Index(i), term)
		}
	}
	for i, term := range affinity.PreferredDuringSchedulingIgnoredDuringExecution {
		checkNodeTerm(at.Key(preferred).Index(i).Key("preference"), term.Preference)
	}
}

func checkNodeTerm(term tree.At, value corev1.NodeSelectorTerm) {
	for i, requirement := range value.MatchExpressions {
		var valid bool
		var needs string
		switch requirement.Operator {
		case corev1.NodeSelectorOpExists, corev1.NodeSelectorOpDoesNotExist:
			valid, needs = len(requirement.Values) == 0, "no values"
		case corev1.NodeSelectorOpGt, corev1.NodeSelectorOpLt:
			_, err := strconv.Atoi(strings.Join(requirement.Values, ","))
			valid, needs = err == nil, "one whole number"
		default:
			valid, needs = len(requirement.Values) > 0, "at least one value"
		}
		if at := term.Key("matchExpressions").Index(i); !valid && at.Sound() {
			at.Key("values").Report(finding.Scheduling,
				fmt.Sprintf("these do not suit operator %s", requirement.Operator),
				"give "+needs)
		}
	}
	for i, requirement := range value.MatchFields {
		inOrNot := requirement.Operator == corev1.NodeSelectorOpIn || requirement.Operator == corev1.NodeSelectorOpNotIn
		if requirement.Key != metav1.ObjectNameField || !inOrNot || len(requirement.Values) != 1 {
			term.Key("matchFields").Index(i).Report(finding.Scheduling,
				"Kubernetes matches only metadata.name here, with In or NotIn and one value", "use matchExpressions")
		}
	}
}

func checkPodAffinity(at tree.At, affinity *corev1.PodAffinity) {
	if affinity == nil {
		return
	}
	check := func(at tree.At, term corev1.PodAffinityTerm) {
		Selector(at.Key("labelSelector"), term.LabelSelector)
		Selector(at.Key("namespaceSelector"), term.NamespaceSelector)
	}
	for i, term := range affinity.RequiredDuringSchedulingIgnoredDuringExecution {
		check(at.Key(required).Index(i), term)
	}
	for i, term := range affinity.PreferredDuringSchedulingIgnoredDuringExecution {
		check(at.Key(preferred).Index(i).Key("podAffinityTerm"), term.PodAffinityTerm)
	}
}
