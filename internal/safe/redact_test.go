package safe

import (
	"cmp"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestURLs(t *testing.T) {
	const digest = "@sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
	// An empty value means that nothing changes.
	for text, want := range map[string]string{
		"https://user:hunter2@host/a.img":               "https://host/a.img",
		"https://hunter2@host/a.img":                    "https://host/a.img",
		"https://me@corp:hunter2@host/a.img":            "https://host/a.img",
		"https://user:hun/ter2@host/a.img":              "https://REDACTED/host/a.img",
		"https://user:123/hunter2@host/a.img":           "https://REDACTED/host/a.img",
		"https://hun/ter2@host/a.img":                   "https://REDACTED/host/a.img",
		"https://user:hun?ter2@host/a.img":              "https://REDACTED",
		"https://host/a?mail=a@b&t=hunter2":             "https://REDACTED",
		"https://host/a;jsessionid=hunter2":             "https://host/a;REDACTED",
		"'https://host/a?b='&t=hunter2'; retry":         "'https://host/a?REDACTED'; retry",
		`https://host/a?b="&t=hunter2`:                  "https://host/a?REDACTED",
		`{"err":"Get \"https://host/a?t=h2\": EOF"}`:    `{"err":"Get \"https://host/a?REDACTED\": EOF"}`,
		"see https://host/a; then https://u:h2@host/b.": "see https://host/a; then https://host/b.",
		"docker://user:hunter2@host:5000/os" + digest:   "docker://host:5000/os" + digest,
		`pull "user:hunter2@host/os:1" failed`:          `pull "host/os:1" failed`,
		"user:hunter2@registry.example.com":             "registry.example.com",
		"https://host/a?v=2&X-Amz-Signature=hunter2":    "https://host/a?REDACTED",
		`Get "https://host/a?share=h2": EOF`:            `Get "https://host/a?REDACTED": EOF`,
		"https://host/a#access_token=h2":                "https://host/a#REDACTED",
		"https://host:8443/images/os.img":               "",
		"docker://host:5000/os:1" + digest:              "",
		"os:1" + digest:                                 "",
		"git@host.example.com:lab/pools.git":            "",
		"did you mean this? or that: a@b":               "",
	} {
		assert.Equal(t, cmp.Or(want, text), Redact(text))
		assert.Equal(t, Redact(text), Redact(Redact(text)))
	}
}
