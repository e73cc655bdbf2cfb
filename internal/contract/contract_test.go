package contract

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNames(t *testing.T) {
	long := strings.Repeat("a", 58)
	for got, want := range map[string]string{
		ReplicaName("pool", 12):       `^pool-12$`,
		ReplicaName(long, 9999):       `^a{58}-9999$`,
		ReplicaName(long+"b", 0):      `^a{49}-[0-9a-f]{8}-0$`,
		ReplicaName("fedora.42", 0):   `^fedora-42-[0-9a-f]{8}-0$`,
		ReplicaName("64bit", 0):       `^set-64bit-[0-9a-f]{8}-0$`,
		ServiceName("pool-0", "ssh"):  `^pool-0-ssh$`,
		ServiceName(long+"-0", "ssh"): `^a{50}-[0-9a-f]{8}-ssh$`,
	} {
		assert.Regexp(t, want, got)
	}
}

const stored = `{"format": 1, "set": "s", "future": true, "scaling": {"scaleDownCooldown": "5m0s"},
	"target": {"credentialsSecret": "c", "namespace": "n", "virtualMachine": "s-0"}, "drivers": {"d": {"type": "a.B", "config": {"x": 1}}}}`

func TestDecodeReplica(t *testing.T) {
	replica, err := DecodeReplica(map[string]string{ReplicaKey: stored})
	require.NoError(t, err, "an unknown field is a later release's")
	assert.Equal(t, "s-0", replica.Target.VirtualMachine)

	for text, says := range map[string]string{
		`{`: "unexpected end", `{"format": 2}`: "has format 2",
		`{"format": 1}`: "render it again", `null`: "has format 0",
	} {
		_, err := DecodeReplica(map[string]string{ReplicaKey: text})
		assert.ErrorContains(t, err, says)
	}
	_, err = DecodeReplica(nil)
	assert.ErrorContains(t, err, "no key replica.json")
}

func FuzzDecodeReplica(f *testing.F) {
	f.Add(stored)
	f.Add(`{"format": 1, "ports": [null], "drivers": {"": null}}`)
	f.Fuzz(func(t *testing.T, text string) {
		replica, err := DecodeReplica(map[string]string{ReplicaKey: text})
		if err != nil {
			return
		}
		data, err := replica.Encode()
		require.NoError(t, err)
		again, err := DecodeReplica(data)
		require.NoError(t, err)
		twice, err := json.Marshal(again)
		require.NoError(t, err)
		require.JSONEq(t, data[ReplicaKey], string(twice))
	})
}
