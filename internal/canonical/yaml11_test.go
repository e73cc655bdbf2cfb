package canonical

import (
	"encoding/json"
	"flag"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"
)

func TestValuesKeepTheirTypesInYAML11(t *testing.T) {
	for _, text := range []string{
		"on", "Off", "yes", "NO", "y", "null", "~", "=", "<<", "", "1_000", "0o7", "12:30", "2026-01-01", "1e3", ".inf",
	} {
		got, err := YAML11([]byte(`{"` + text + `": "` + text + `"}`))
		require.NoError(t, err)
		assert.Equal(t, `"`+text+`": "`+text+"\"\n", string(got))
	}
	for given, want := range map[string]string{
		"1e6": "1.0e+6", "-2.5E-7": "-2.50e-7", "0.5": "0.5", "9007199254740993": "9007199254740993",
		"null": "null", "[]": "[]", "{}": "{}",
	} {
		got, err := YAML11([]byte(given))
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
		text, err := YAML11(encoded)
		require.NoError(t, err)
		var got map[string]string
		require.NoError(t, yaml.Unmarshal(text, &got))
		assert.Equal(t, want, got)
	})
}
