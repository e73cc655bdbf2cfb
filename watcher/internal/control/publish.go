package control

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/watcher/internal/kube"
)

// unpublished returns the write of a Secret that is not as it should be, if there is one.
func (p *pass) unpublished() func(context.Context) error {
	switch {
	case p.seen.Config.Differs(p.seen.Published):
		return p.publishConfig
	case p.seen.KeyIsStale():
		return p.publishKey
	}
	return nil
}

func (p *pass) publishConfig(ctx context.Context) error {
	config := p.seen.Config.Secret
	var err error
	if p.seen.Published == nil {
		err = p.Management.Client().Create(ctx, config.DeepCopy())
	} else {
		err = kube.Patch(ctx, p.Management, p.seen.Published, func(s *corev1.Secret) {
			config := config.DeepCopy()
			s.Data, s.OwnerReferences = config.Data, config.OwnerReferences
			contract.Annotate(s, contract.AnnotationReplaces, s.ResourceVersion)
			for _, key := range []string{contract.AnnotationNode, contract.AnnotationKeyFor, contract.AnnotationTies} {
				contract.Annotate(s, key, config.Annotations[key])
			}
		})
	}
	if err == nil {
		p.count(ctx, "PublishConfig", config.Name)
		p.event(ctx, corev1.EventTypeNormal, "ConfigPublished", "Wrote Secret "+config.Name)
	}
	return explain(err, "write Secret "+config.Name)
}

// publishKey gives the guest the public half of the key in its exporter's config.
func (p *pass) publishKey(ctx context.Context) error {
	err := kube.Patch(ctx, p.seen.Target.Cluster, p.seen.KeySecret, func(s *corev1.Secret) {
		s.Data = map[string][]byte{contract.PublicKey: p.seen.Published.Data[contract.PublicKey]}
	})
	if err == nil {
		p.count(ctx, "PublishKey", p.seen.KeySecret.Name)
	}
	return explain(err, "write Secret "+p.seen.KeySecret.Name)
}
