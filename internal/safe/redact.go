// Package safe makes other people's text fit to print: without their credentials, and
// without what a terminal would obey. It knows nothing of where the text came from.
package safe

import (
	"regexp"
	"strings"
)

var (
	// The second form is for a password with a slash in it, which no port can be.
	urlUser = regexp.MustCompile(`(://)(?:[^\s/]*@|[^\s/:@]+:\d*[^\s\d/@]\S*@)`)
	// An image's tag and digest, name:tag@sha256:…, look much like a user and a host.
	bareUser = regexp.MustCompile(`(^|[\s"'=])[\w.%-]+:[^\s"'/@]+@([\w.-]+(?::\d+)?/|[\w-]+\.[\w.-]+)`)
	query    = regexp.MustCompile(`://[^\s?#]*[?#][^\s"']*`)
	argument = regexp.MustCompile(`([?&#;])(?:([^=&#;]*)=)?([^&#;]*)`)

	secretName = regexp.MustCompile(`(?i)sig|token|key|secret|pass|pwd|cred|auth|jwt|hmac|code|session|ticket`)
)

// longValue is the length from which a query's value may be a token, whatever its name.
const longValue = 16

// Redact drops each user and password from the URLs and image references in a text, and
// hides the values that may sign a URL.
func Redact(text string) string {
	text = bareUser.ReplaceAllString(urlUser.ReplaceAllString(text, "$1"), "$1$2")
	return query.ReplaceAllStringFunc(text, func(url string) string {
		start := strings.IndexAny(url, "?#")
		return url[:start] + argument.ReplaceAllStringFunc(url[start:], hideIfSecret)
	})
}

func hideIfSecret(text string) string {
	parts := argument.FindStringSubmatch(text)
	if name, value := parts[2], parts[3]; secretName.MatchString(name) || len(value) >= longValue {
		return strings.TrimSuffix(text, value) + "REDACTED"
	}
	return text
}
