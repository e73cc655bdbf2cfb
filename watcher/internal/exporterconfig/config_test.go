package exporterconfig

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/watcher/internal/address"
)

// A change to these bytes restarts every exporter of every user.
func TestEncode(t *testing.T) {
	replica := &contract.Replica{
		Drivers: map[string]contract.Driver{"adb": {Type: "lab.Adb"}, "alias": {Ref: "ssh"}},
		Ports:   []contract.Port{{Name: "adb"}, {Name: "ssh", Driver: "net.Tcp"}},
	}
	text, err := Encode(replica, Values{
		Namespace: "lab", Name: "pool-0", Endpoint: "grpc:443", Token: "a.b.c", ExitOnLeaseEnd: true,
		Addresses: map[string]address.Address{"ssh": {Host: "1:2:3:4:5:6:7:8", Port: 22}},
	})
	require.NoError(t, err)
	assert.Equal(t, `apiVersion: "jumpstarter.dev/v1alpha1"
endpoint: "grpc:443"
exitOnLeaseEnd: true
export:
  adb:
    type: lab.Adb
  alias:
    ref: ssh
  ssh:
    config:
      host: "1:2:3:4:5:6:7:8"
      port: 22
    type: net.Tcp
kind: ExporterConfig
metadata:
  name: pool-0
  namespace: lab
tls:
  ca: ""
token: a.b.c
`, string(text))
}
