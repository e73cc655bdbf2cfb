package connect

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/jumpstarter"
)

// idlePatience is how long the watcher gets to replace the pods that have no lease.
const idlePatience = 30 * time.Second

func (r *run) allTokens() (all []*token, err error) {
	for _, id := range identities {
		tokens, err := r.tokens(id)
		if err != nil {
			return nil, err
		}
		all = append(all, tokens...)
	}
	return all, nil
}

// retire marks every token for its end, unless the last rotation has only that left to do.
func (r *run) retire() error {
	if !r.Rotate {
		return nil
	}
	tokens, err := r.allTokens()
	if err != nil {
		return err
	}
	has := func(stored, retired bool) bool {
		return slices.ContainsFunc(tokens, func(t *token) bool { return t.stored == stored && t.retired() == retired })
	}
	if !r.Now && has(true, false) && has(false, true) && !has(true, true) {
		return nil
	}
	// Those in use go first, so that a rotation that is cut short here is not taken for finished.
	for _, stored := range []bool{true, false} {
		for _, t := range tokens {
			if t.stored != stored {
				continue
			}
			r.retiring = append(r.retiring, t.Name)
			if err := r.change(r.target, "retire", t.Secret, func() {
				t.Annotations[annotationFor], t.Annotations[annotationRetired] = r.owner(), "true"
			}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *run) endRetired() error {
	tokens, err := r.allTokens()
	tokens = slices.DeleteFunc(tokens, func(t *token) bool {
		return !t.retired() && !slices.Contains(r.retiring, t.Name)
	})
	switch {
	case err != nil || len(tokens) == 0:
		return err
	case !r.Rotate:
		r.say("Note: the old tokens of a rotation still work; run this with --rotate to end them.")
		return nil
	case r.DryRun && !r.Now:
		r.say("Once no exporter has the old tokens:")
	case !r.Now:
		if err := r.awaitNewPods(); err != nil {
			return err
		}
	}
	for _, t := range tokens {
		if err := r.end(t); err != nil {
			return err
		}
	}
	if !r.DryRun {
		r.say("The target refuses the old tokens within 10 seconds.")
	}
	return nil
}

func (r *run) end(t *token) error {
	if t.GenerateName != "" {
		return r.remove(r.target, t.Secret)
	}
	return r.change(r.target, "revoke", t.Secret, func() {
		t.Data = map[string][]byte{corev1.ServiceAccountTokenKey: []byte(revoked)}
	})
}

// awaitNewPods also waits for idle pods, since a lease could get one at any moment.
func (r *run) awaitNewPods() error {
	for deadline := time.Now().Add(idlePatience); ; time.Sleep(time.Second) {
		leased, idle, err := r.onOldTokens()
		switch {
		case err != nil:
			return fmt.Errorf("cannot tell whether a lease needs the old tokens: %w; run this again", err)
		case leased != nil:
			return refuse("the new tokens are stored, and the old ones still work, since leases on %s need them; "+
				"run this again when those have ended, or with --now", strings.Join(leased, ", "))
		case idle == nil:
			return nil
		case time.Now().After(deadline):
			return refuse("the new tokens are stored, and the old ones still work, since the watcher has not replaced the pods of %s; "+
				"run `jumpset status`, and then this again", strings.Join(idle, ", "))
		}
	}
}

// onOldTokens names the replicas with an exporter that started before the credentials were stored.
func (r *run) onOldTokens() (leased, idle []string, err error) {
	if len(r.replicas) == 0 {
		return nil, nil, nil
	}
	var pods corev1.PodList
	var configs corev1.SecretList
	var leases jumpstarter.LeaseList
	for list, selector := range map[client.ObjectList]string{
		&pods: contract.LabelExporter, &configs: contract.LabelReplica, &leases: "!" + jumpstarter.LabelLeaseEnded,
	} {
		options := &client.ListOptions{
			Namespace: r.management.Namespace, Raw: &metav1.ListOptions{LabelSelector: selector},
		}
		if err := r.management.List(r.ctx, list, options); err != nil {
			return nil, nil, err
		}
	}
	current := map[string]string{}
	for _, config := range configs.Items {
		current[config.Name] = contract.ConfigRevision(&config, r.credentials.Data[contract.KubeconfigKey])
	}
	for _, pod := range pods.Items {
		name, admitted := pod.Labels[contract.LabelExporter], pod.Annotations[contract.AnnotationConfigRevision]
		switch {
		case r.replicas[name] == nil || admitted == "" || admitted == current[contract.ConfigSecretName(name)]:
		case slices.ContainsFunc(leases.Items,
			func(l jumpstarter.Lease) bool { return l.Active() && l.Status.ExporterRef.Name == name }):
			leased = append(leased, name)
		default:
			idle = append(idle, name)
		}
	}
	return leased, idle, nil
}
