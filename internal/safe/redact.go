// Package safe makes other people's text fit to print: without their credentials, and
// without what a terminal would obey. It knows nothing of where the text came from.
package safe

import (
	"regexp"
	"strings"
)

// hidden stands for what may be a credential.
const hidden = "REDACTED"

var (
	// url has what follows the scheme, and then the punctuation of the sentence around it.
	url = regexp.MustCompile(`://(\S*?)((?:\\?["')\]}>,.:;])*(?:\s|$))`)
	// An image's tag and digest, name:tag@sha256:…, look much like a user and a host.
	bareUser = regexp.MustCompile(`(^|[\s"'=])[\w.%-]+:[^\s"'/@]+@([\w.-]+(?::\d+)?/|[\w-]+\.[\w.-]+)`)
	digest   = regexp.MustCompile(`@sha\d+:[0-9a-f]{64,}$`)
)

// Redact leaves of each URL in a text its scheme, host and path, and drops the user and
// password of each image reference.
func Redact(text string) string {
	if !strings.Contains(text, "://") && !strings.Contains(text, "@") {
		return text
	}
	return bareUser.ReplaceAllString(url.ReplaceAllStringFunc(text, func(match string) string {
		parts := url.FindStringSubmatch(match)
		pinned := digest.FindString(parts[1])
		return "://" + hostAndPath(strings.TrimSuffix(parts[1], pinned)) + pinned + parts[2]
	}), "$1$2")
}

// hostAndPath takes no character for the end of a password, since people do not escape theirs.
func hostAndPath(rest string) string {
	at := strings.LastIndex(rest, "@")
	user, rest := rest[:max(at, 0)], rest[at+1:]
	if end := strings.IndexAny(rest, "?#;"); end >= 0 {
		rest = rest[:end+1] + hidden
	}
	switch {
	case strings.ContainsAny(user, "?#;"):
		return hidden // either side of the @ may be the secret one
	case strings.Contains(user, "/"):
		return hidden + "/" + rest
	}
	return rest
}
