package control

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/jumpset/jumpset/watcher/internal/kube"
	"github.com/jumpset/jumpset/watcher/internal/observe"
)

// ledgerKey, in the watcher's own ConfigMap, lists the targets that may have
// holds, a "secret/namespace" to a line. Without it, the image of a pool that has
// left Git would stay held for ever.
const ledgerKey = "targets"

func listed(ledger *corev1.ConfigMap) (targets []observe.Target) {
	if ledger == nil {
		return nil
	}
	for line := range strings.FieldsSeq(ledger.Data[ledgerKey]) {
		if secret, namespace, _ := strings.Cut(line, "/"); secret != "" && namespace != "" {
			targets = append(targets, observe.Target{Secret: secret, Namespace: namespace})
		}
	}
	return targets
}

func (c *Controller) setListed(ctx context.Context, target observe.Target, wanted bool) error {
	ledger := kube.ConfigMaps.Get(c.cached(), Name)
	targets := listed(ledger)
	if slices.Contains(targets, target) == wanted {
		return nil
	}
	if targets = slices.DeleteFunc(targets, func(t observe.Target) bool { return t == target }); wanted {
		targets = append(targets, target)
	}
	data := map[string]string{ledgerKey: ""}
	for _, t := range targets {
		data[ledgerKey] += t.Secret + "/" + t.Namespace + "\n"
	}
	if ledger == nil {
		ledger = &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: c.Management.Namespace, Name: Name}, Data: data}
		return explain(c.Management.Client.Create(ctx, ledger), "create ConfigMap "+Name)
	}
	return explain(patch(ctx, c.Management, ledger, func(l *corev1.ConfigMap) { l.Data = data }), "write ConfigMap "+Name)
}
