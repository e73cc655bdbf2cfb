//go:build e2e || live

package cluster

import (
	"bytes"
	"encoding/json"
	"net/http"
	"path"
	"slices"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// etcdBatch is the most that etcd takes in one transaction.
const etcdBatch = 128

// Restore writes custom resources straight to etcd, as a backup would bring them
// back. The API server would take minutes for tens of thousands.
func (s Side) Restore(resource schema.GroupResource, objects []*unstructured.Unstructured) {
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
			value, err := object.MarshalJSON()
			require.NoError(s.T, err)
			key := path.Join("/registry", resource.Group, resource.Resource, s.Namespace, object.GetName())
			transaction.Success = append(transaction.Success, operation{put{[]byte(key), value}})
		}
		body, err := json.Marshal(transaction)
		require.NoError(s.T, err)
		response, err := http.Post(s.env.ControlPlane.Etcd.URL.JoinPath("v3/kv/txn").String(), "application/json", bytes.NewReader(body))
		require.NoError(s.T, err)
		require.NoError(s.T, response.Body.Close())
		require.Equal(s.T, http.StatusOK, response.StatusCode)
	}
}
