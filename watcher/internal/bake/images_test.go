package bake

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/watcher/internal/kube"
)

// uncached is a target that has only an API server.
type uncached struct {
	kube.Cluster
	server
}

func (u uncached) Client() client.Client { return u.server }
func (uncached) Namespace() string       { return "vms" }

type server struct {
	client.Client
	annotations map[string]string
	err         error
}

func (s server) List(_ context.Context, list client.ObjectList, _ ...client.ListOption) error {
	image := cdiv1.DataVolume{}
	image.Annotations = s.annotations
	list.(*cdiv1.DataVolumeList).Items = []cdiv1.DataVolume{image}
	return s.err
}

func TestATargetIsAskedItselfForItsLastImages(t *testing.T) {
	has := func(s server) bool { return MayHaveImages(t.Context(), uncached{server: s}, "lab") }
	of := func(namespace, bakes string) map[string]string {
		return map[string]string{
			contract.AnnotationPool: contract.Ref(namespace, "pool"), contract.AnnotationBakes: bakes,
		}
	}
	assert.True(t, has(server{annotations: of("lab", "image")}))
	assert.False(t, has(server{annotations: of("lab", "")}), "an imported image is Argo CD's to prune")
	assert.False(t, has(server{annotations: of("other", "image")}))
	assert.True(t, has(server{err: errors.New("down")}))
	noCDI := apierrors.NewNotFound(cdiv1.Resource("datavolumes"), "")
	assert.False(t, has(server{err: noCDI}), "a pool of container disks needs no CDI")
}
