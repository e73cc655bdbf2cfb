package hold

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/watcher/internal/kube"
	"github.com/jumpset/jumpset/watcher/internal/targets"
)

// Listed returns the targets in the ledger.
func Listed(management *kube.Reader) []targets.Target {
	return ListedIn(kube.ConfigMaps.Get(management, contract.LedgerName))
}

// ListedIn returns those in one version of it, which may be nil.
func ListedIn(ledger *corev1.ConfigMap) (listed []targets.Target) {
	if ledger == nil {
		return nil
	}
	for line := range strings.FieldsSeq(ledger.Data[contract.LedgerKey]) {
		if secret, namespace, _ := strings.Cut(line, "/"); secret != "" && namespace != "" {
			listed = append(listed, targets.Target{Secret: secret, Namespace: namespace})
		}
	}
	return listed
}

// SetListed puts a target in the ledger, or takes it out.
func SetListed(ctx context.Context, management kube.Cluster, target targets.Target, wanted bool) error {
	ledger := kube.ConfigMaps.Get(kube.Read(ctx, management, false), contract.LedgerName)
	listed := ListedIn(ledger)
	if slices.Contains(listed, target) == wanted {
		return nil
	}
	if listed = slices.DeleteFunc(listed, func(t targets.Target) bool { return t == target }); wanted {
		listed = append(listed, target)
	}
	data := map[string]string{contract.LedgerKey: ""}
	for _, t := range listed {
		data[contract.LedgerKey] += t.Secret + "/" + t.Namespace + "\n"
	}
	if ledger == nil {
		return management.Client().Create(ctx, &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: management.Namespace(), Name: contract.LedgerName}, Data: data,
		})
	}
	return kube.Patch(ctx, management, ledger, func(l *corev1.ConfigMap) { l.Data = data })
}
