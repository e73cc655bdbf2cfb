package kube

import (
	"bytes"
	"encoding/json"
	"errors"

	"github.com/klauspost/compress/zstd"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/drivers"
)

// packed is an object in a cache, as compressed JSON. A Go value takes four times
// the room, much of it for empty fields and small maps.
type packed struct {
	namespace, name, version string
	keys                     []string
	content                  []byte
	// drivers says that it is a Secret with this program's own archive of them, which is left out.
	drivers bool
}

// Neither fails with these options.
var (
	compressor, _ = zstd.NewWriter(nil,
		zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<15))
	decompressor, _ = zstd.NewReader(nil)
)

// GetObjectMeta is all that an informer asks of what it stores.
func (p *packed) GetObjectMeta() metav1.Object {
	return &metav1.ObjectMeta{Namespace: p.namespace, Name: p.name, ResourceVersion: p.version}
}

// toStored returns what a cache keeps of an object. An informer may pass in what it has stored already.
func (k *Kind) toStored(received any) (stored any, err error) {
	object, ok := received.(client.Object)
	if !ok {
		return received, nil
	}
	if trim(object); !k.packs {
		return object, nil
	}
	p := &packed{
		namespace: object.GetNamespace(), name: object.GetName(), version: object.GetResourceVersion(),
		keys: k.Keys(object),
	}
	if secret, ok := object.(*corev1.Secret); ok && bytes.Equal(secret.Data[contract.DriversKey], drivers.Archive()) {
		secret.Data[contract.DriversKey], p.drivers = nil, true
	}
	text, err := json.Marshal(object)
	p.content = bytes.Clone(compressor.EncodeAll(text, nil))
	return p, err
}

func (k *Kind) fromStored(stored any) client.Object {
	p, ok := stored.(*packed)
	if !ok {
		return stored.(client.Object)
	}
	object := k.New()
	text, err := decompressor.DecodeAll(p.content, nil)
	utilruntime.Must(errors.Join(err, json.Unmarshal(text, object)))
	if p.drivers {
		object.(*corev1.Secret).Data[contract.DriversKey] = drivers.Archive()
	}
	return object
}

func (k *Kind) keysOf(stored any) []string {
	if p, ok := stored.(*packed); ok {
		return p.keys
	}
	return k.Keys(stored.(client.Object))
}

// GetName is that of the object.
func (p *packed) GetName() string { return p.name }

func nameOf(stored any) string { return stored.(interface{ GetName() string }).GetName() }
