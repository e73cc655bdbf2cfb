package canonical

import (
	"encoding/json"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/resource"
)

func TestObjectSortsAndDropsNoise(t *testing.T) {
	in := json.RawMessage(`{"status":{"loadBalancer":{}},"z":[{"metadata":{"t":null},"b":{},"a":null}],"a":"null"}`)
	assert.Equal(t, `{"a":"null","z":[{"b":{}}]}`, string(Object(in)))
}

func TestQuantityIsSpeltByValue(t *testing.T) {
	for in, want := range map[string]string{
		"20480Mi": "20Gi", "21474836480": "20Gi", "1.5Gi": "1536Mi", "1000M": "1G", "1e9": "1G", "1000G": "1T",
		"1025Ki": "1025Ki", "0.5": "500m", "2000m": "2", "0": "0",
	} {
		assert.Equal(t, want, new(Quantity(resource.MustParse(in))).String(), in)
	}
}

func TestTextThatYAML11WouldMisreadIsQuoted(t *testing.T) {
	for _, text := range []string{"=", "<<", "0x_", "-0b_", "1_", "._", "2001-12-14 21:59:43.10 -5", "2026-13-45"} {
		assert.Equal(t, `"`+text+`": "`+text+"\"\n", string(YAML([]byte(`{"`+text+`":"`+text+`"}`))))
	}
}

func TestLayoutsGiveWhatTheEmitterGives(t *testing.T) {
	words := []string{
		"pool-1", "pool-10", "1", "1e3", "0x1f", "12:30:45", "2026-01-02", "on", "",
		"-1", "#1", "a:1:", "*1", "'1'", `"1"`, `\1`, "---1", "...1", "é1", "<1>",
		"two words 1", "line 1\nline 2\n",
		gap, "a long sentence 1 that the emitter has to fold because it runs on and on past eighty columns and more",
		"a-name-1-that-is-far-longer-than-the-eighty-columns-at-which-the-emitter-would-fold-it-if-it-had-any-spaces",
	}
	random := rand.New(rand.NewPCG(1, 2))
	word := func() string { return words[random.IntN(len(words))] }
	var layouts Layouts
	for range 5000 {
		data, err := json.Marshal(map[string]any{
			"a": word(), "list": []any{word(), 1, map[string]string{word(): word()}}, "z": word(),
		})
		require.NoError(t, err)
		require.Equal(t, "before"+string(YAML(data)), string(layouts.AppendYAML([]byte("before"), data)))
	}
}
