//go:build e2e || live

package cluster

import (
	"bytes"
	"encoding/json"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// etcdBatch is the most that etcd takes in one transaction.
const etcdBatch = 128

// Restore writes objects straight to etcd, as a backup would bring them back. The
// API server would take many minutes for tens of thousands.
func (s Side) Restore(objects []client.Object) {
	type put struct {
		Key   []byte `json:"key"`
		Value []byte `json:"value"`
	}
	type operation struct {
		Put put `json:"requestPut"`
	}
	for batch := range slices.Chunk(objects, etcdBatch) {
		var transaction struct {
			Success []operation `json:"success"`
		}
		for _, object := range batch {
			key := s.prepare(object)
			value, err := json.Marshal(object)
			require.NoError(s.T, err)
			transaction.Success = append(transaction.Success, operation{put{[]byte(key), value}})
		}
		body, err := json.Marshal(transaction)
		require.NoError(s.T, err)
		response, err := http.Post(s.env.ControlPlane.Etcd.URL.JoinPath("v3/kv/txn").String(),
			"application/json", bytes.NewReader(body))
		require.NoError(s.T, err)
		require.NoError(s.T, response.Body.Close())
		require.Equal(s.T, http.StatusOK, response.StatusCode)
	}
}

// prepare fills in what the API server would have, and returns the object's key.
func (s Side) prepare(object client.Object) (key string) {
	kind, err := s.GroupVersionKindFor(object)
	require.NoError(s.T, err)
	object.GetObjectKind().SetGroupVersionKind(kind)
	object.SetNamespace(s.Namespace)
	object.SetUID(uuid.NewUUID())
	object.SetCreationTimestamp(metav1.Now())
	object.SetResourceVersion("")
	resource, _ := meta.UnsafeGuessKindToResource(kind)
	folder := resource.Resource
	if strings.Contains(kind.Group, ".") {
		folder = kind.Group + "/" + folder
	} else if kind.Kind == "Service" {
		folder += "/specs"
	}
	return path.Join("/registry", folder, s.Namespace, object.GetName())
}
