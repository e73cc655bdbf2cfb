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
		"https://user:hunter2@host/a.img":                      "https://host/a.img",
		"https://hunter2@host/a.img":                           "https://host/a.img",
		"https://me@corp:hunter2@host/a.img":                   "https://host/a.img",
		"https://user:hun/ter2@host/a.img":                     "https://host/a.img",
		"docker://user:hunter2@host:5000/os" + digest:          "docker://host:5000/os" + digest,
		`pull "user:hunter2@host/os:1" failed`:                 `pull "host/os:1" failed`,
		"user:hunter2@registry.example.com":                    "registry.example.com",
		"https://host/a?v=2&X-Amz-Signature=hunter2":           "https://host/a?v=2&X-Amz-Signature=REDACTED",
		`Get "https://host/a?t=hunter2hunter2hunter2": EOF`:    `Get "https://host/a?t=REDACTED": EOF`,
		"https://host/a?hunter2hunter2hunter2#access_token=h2": "https://host/a?REDACTED#access_token=REDACTED",
		"https://host:8443/images/os@2.img":                    "",
		"docker://host:5000/os:1" + digest:                     "",
		"os:1" + digest:                                        "",
		"git@host.example.com:lab/pools.git":                   "",
		"did you mean this? or that: a@b":                      "",
	} {
		assert.Equal(t, cmp.Or(want, text), Redact(text))
	}
}
