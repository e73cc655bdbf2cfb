package exporterconfig

import (
	"encoding/json"
	"flag"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"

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

func TestValuesKeepTheirTypesInYAML11(t *testing.T) {
	for _, text := range []string{
		"on", "Off", "yes", "NO", "y", "null", "~", "=", "<<", "", "1_000", "0o7", "12:30", "2026-01-01", "1e3", ".inf",
	} {
		got, err := toYAML11([]byte(`{"` + text + `": "` + text + `"}`))
		require.NoError(t, err)
		assert.Equal(t, `"`+text+`": "`+text+"\"\n", string(got))
	}
	for given, want := range map[string]string{
		"1e6": "1.0e+6", "-2.5E-7": "-2.50e-7", "0.5": "0.5", "9007199254740993": "9007199254740993",
		"null": "null", "[]": "[]", "{}": "{}",
	} {
		got, err := toYAML11([]byte(given))
		require.NoError(t, err)
		assert.Equal(t, want+"\n", string(got))
	}
}

func TestAnyTextIsReadBack(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.MapOf(rapid.String(), rapid.String()).Draw(t, "config")
		encoded, err := json.Marshal(want)
		require.NoError(t, err)
		text, err := toYAML11(encoded)
		require.NoError(t, err)
		var got map[string]string
		require.NoError(t, yaml.Unmarshal(text, &got))
		assert.Equal(t, want, got)
	})
}
