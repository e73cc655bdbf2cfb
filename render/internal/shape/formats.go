package shape

import (
	_ "crypto/sha256" // digests in image references
	_ "crypto/sha512"
	"crypto/x509"
	"net"
	"net/netip"
	"net/url"
	"path"
	"regexp"
	"strings"
	"sync"

	"github.com/distribution/reference"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render/internal/tree"
)

// format is a rule for text.
type format struct {
	// noun completes "is not ...", and hint completes "use ...".
	noun, hint string
	// pattern, for editors, lets through all that valid does, and maybe more.
	pattern string
	// valid is nil where pattern is the whole rule.
	valid func(string) bool
	// secret keeps the value out of messages.
	secret bool
}

const (
	labelPattern     = `[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?`
	subdomainPattern = `[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?`
	lowerCaseHint    = "lower-case letters, digits and hyphens, starting and ending with a letter or digit"
)

var formats = map[string]format{
	"label": {noun: "a DNS label", hint: "at most 63 " + lowerCaseHint, pattern: labelPattern},
	"name": {
		noun: "an object name", hint: "at most 253 dots, " + lowerCaseHint,
		pattern: subdomainPattern, valid: passes(validation.IsDNS1123Subdomain),
	},
	"key": {
		noun:    "a ConfigMap key",
		hint:    "letters, digits, dots, hyphens and underscores",
		pattern: `[-._a-zA-Z0-9]{1,253}`,
	},
	"qualifiedName": {
		noun:    "a label key",
		hint:    "at most 63 letters, digits, dots, hyphens and underscores, after an optional prefix such as example.com/",
		pattern: `[-._/a-zA-Z0-9]+`, valid: passes(validation.IsQualifiedName),
	},
	"labelValue": {
		noun:    "a label value",
		hint:    "at most 63 letters, digits, dots, hyphens and underscores, starting and ending with a letter or digit",
		pattern: `([a-zA-Z0-9]([-._a-zA-Z0-9]{0,61}[a-zA-Z0-9])?)?`,
	},
	"portName": {
		noun: "a port name", hint: "at most 15 lower-case letters, digits and single hyphens, with at least one letter",
		pattern: `[-a-z0-9]{1,15}`, valid: passes(validation.IsValidPortName),
	},
	"image": {
		noun:    "an image reference",
		hint:    "the form quay.io/org/name:tag, with no scheme",
		pattern: `\S+`,
		valid:   isImage,
		secret:  true,
	},
	"registryImage": {
		noun: "an image reference", hint: "the form quay.io/org/name:tag", pattern: `\S+`, secret: true,
		valid: func(s string) bool { return isImage(strings.TrimPrefix(s, "docker://")) },
	},
	"registryURL": {
		noun:    "a registry URL",
		hint:    "docker:// or oci-archive:// and an image",
		pattern: `(docker|oci-archive)://\S+`,
		secret:  true,
	},
	"url": {
		noun:    "a URL that CDI accepts",
		hint:    "a whole http://, https:// or gs:// URL without spaces (for S3, the bucket's https:// endpoint)",
		pattern: `(https?|gs)://\S+`, valid: isURL, secret: true,
	},
	"httpsURL": {
		noun: "an https:// address", hint: "the form https://HOST:PORT, with no credentials or query",
		pattern: `https://[^\s@?#]+`, valid: isURL, secret: true,
	},
	"certificates": {
		noun: "PEM certificates alone", hint: "the text from -----BEGIN CERTIFICATE----- on, and never a private key",
		pattern: `[\s\S]+`, valid: isCertificates, secret: true,
	},
	"checksum": {
		noun:    "a checksum that CDI accepts",
		hint:    "md5, sha1, sha256 or sha512, a colon and the whole sum in hexadecimal",
		pattern: `(md5|MD5):[0-9a-fA-F]{32}|(sha|SHA)(1:[0-9a-fA-F]{40}|256:[0-9a-fA-F]{64}|512:[0-9a-fA-F]{128})`,
	},
	"path": {
		noun: "a plain absolute path", hint: "the form /disk/os.qcow2", pattern: `/.+`,
		valid: func(s string) bool { return path.Clean(s) == strings.TrimSuffix(s, "/") && path.Clean(s) != "/" },
	},
	"header": {noun: "an HTTP header", hint: `the form "Name: value"`, pattern: `[-\w]+:[^\r\n]*`, secret: true},
	"host": {
		noun:    "a host",
		hint:    "a DNS name or an IP address, with no scheme, brackets or port",
		pattern: `[-.:a-zA-Z0-9]+`,
		valid:   isHost,
	},
	"ip": {
		noun:    "an IP address",
		hint:    "the form 192.0.2.1 or 2001:db8::1",
		pattern: `[.:a-fA-F0-9]+`,
		valid:   parses(netip.ParseAddr),
	},
	"cidr": {
		noun:    "an address with a prefix length",
		hint:    "the form 192.0.2.10/24",
		pattern: `[.:a-fA-F0-9]+/[0-9]+`,
		valid:   parses(netip.ParsePrefix),
	},
	"mac": {
		noun:    "a unicast MAC address",
		hint:    "six bytes, the first of them even, such as 02:00:00:00:00:01",
		pattern: `[-.:a-fA-F0-9]+`,
		valid:   isMAC,
	},
	"serial": {
		noun: "a disk serial", hint: "at most 256 letters, digits and _.+-", pattern: `[A-Za-z0-9_.+-]{1,256}`,
	},
	"interface": {
		noun: "an interface name", hint: "letters, digits, hyphens and underscores", pattern: `[A-Za-z0-9_-]+`,
	},
	"network": {
		noun:    "a NetworkAttachmentDefinition",
		hint:    "its name, or namespace/name",
		pattern: `(` + labelPattern + `/)?` + subdomainPattern,
	},
	"user": {
		noun:    "a user name",
		hint:    "at most 32 letters, digits, dots, hyphens and underscores",
		pattern: `[A-Za-z_][-.\w]{0,31}`,
	},
	"publicKey": {
		noun: "an SSH public key", hint: "one line of a .pub file, never a private key",
		pattern: `([^\r\n]* )?(ssh|ecdsa|sk)-[-@.\w]+ [^\r\n]+\n?`, secret: true,
	},
	"driverType": {
		noun:    "a Python class",
		hint:    "its full path, such as jumpstarter_driver_network.driver.TcpNetwork",
		pattern: `\w+(\.\w+)+`,
	},
	"driverRef": {noun: "a driver path", hint: "names joined by single dots", pattern: `[^.]+(\.[^.]+)*`},
}

// CheckFormat rejects text that is not in the named format.
func CheckFormat(at tree.At, name, text string) bool {
	if message, remedy := FormatFault(name, text); message != "" {
		at.Reject(finding.InvalidValue, message, remedy)
		return false
	}
	return true
}

// FormatFault says what is wrong with text in the named format, if anything.
func FormatFault(name, text string) (message, remedy string) {
	f := formats[name]
	if patterns[name]().MatchString(text) && (f.valid == nil || f.valid(text)) {
		return "", ""
	}
	subject := tree.Quote(text)
	if f.secret {
		subject = "the value"
	}
	return subject + " is not " + f.noun, "use " + f.hint
}

// patterns are compiled on first use, to keep start-up quick.
var patterns = func() map[string]func() *regexp.Regexp {
	compiled := map[string]func() *regexp.Regexp{}
	for name, f := range formats {
		compiled[name] = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("^(" + f.pattern + ")$") })
	}
	return compiled
}()

func passes(check func(string) []string) func(string) bool {
	return func(s string) bool { return len(check(s)) == 0 }
}

func parses[T any](parse func(string) (T, error)) func(string) bool {
	return func(s string) bool {
		_, err := parse(s)
		return err == nil
	}
}

func isImage(s string) bool { return parses(reference.ParseNormalizedNamed)(s) }

func isURL(s string) bool {
	u, err := url.ParseRequestURI(s)
	return err == nil && u.Host != ""
}

func isCertificates(s string) bool {
	return x509.NewCertPool().AppendCertsFromPEM([]byte(s)) && !strings.Contains(s, "PRIVATE KEY")
}

func isHost(s string) bool {
	return parses(netip.ParseAddr)(s) || passes(validation.IsDNS1123Subdomain)(strings.ToLower(s))
}

func isMAC(s string) bool {
	mac, err := net.ParseMAC(s)
	return err == nil && len(mac) == 6 && mac[0]&1 == 0
}
