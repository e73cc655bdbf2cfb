package hold

import (
	"context"
	"errors"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/watcher/internal/kube"
)

// NetworkPolicies holds that of each pool for as long as it has a closed VM that is in the pool,
// or is held itself. So the hold is there before a replica wakes, and outlasts its last lease.
func NetworkPolicies(ctx context.Context, management, target kube.Cluster) (failed error) {
	read, replicas := kube.Read(ctx, target, false), kube.Read(ctx, management, false)
	needed := map[string]bool{}
	for _, vms := range kube.AlikeVMs(read) {
		if vms.Closed && (vms.Held || anyInAPool(replicas, vms.Names, target.Namespace())) {
			needed[vms.Pool] = true
		}
	}
	policies := kube.NetworkPolicies.All(read)
	if err := errors.Join(read.Err(), replicas.Err()); err != nil {
		return err
	}
	for _, policy := range policies {
		if contract.IsOfNamespace(policy, management.Namespace()) {
			held := needed[policy.Annotations[contract.AnnotationPool]]
			failed = errors.Join(failed, setAll(ctx, []Object{{policy, target}}, held))
		}
	}
	return failed
}
