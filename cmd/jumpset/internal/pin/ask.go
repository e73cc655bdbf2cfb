package pin

import (
	"context"
	"crypto/tls"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// patience is how long one source gets to answer.
const patience = time.Minute

// skipped is why a source needs no pin, or can have none.
type skipped string

func (s skipped) Error() string { return string(s) }

// asker asks for each source once, so that all who name it get the same.
type asker struct{ known map[string]answer }

type answer struct {
	text string
	err  error
}

func (a asker) once(key string, ask func() (string, error)) (string, error) {
	if _, asked := a.known[key]; !asked {
		text, err := ask()
		a.known[key] = answer{text, err}
	}
	return a.known[key].text, a.known[key].err
}

// ask returns what a source's pin should be.
func (a asker) ask(ctx context.Context, s source) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	switch {
	case s.http == nil:
		return a.pinImage(ctx, s)
	case at(s.http, "checksum") != nil:
		return "", skipped("its checksum pins it")
	case at(s.http, "secretRef") != nil, at(s.http, "secretExtraHeaders") != nil:
		return "", skipped("its credentials are in the cluster; change source.revision by hand")
	}
	return a.once(s.location(), func() (string, error) { return revisionOf(ctx, s) })
}

func (a asker) pinImage(ctx context.Context, s source) (string, error) {
	tag, err := name.NewTag(s.location())
	if err != nil {
		return "", fmt.Errorf("%s is no image reference", s.location())
	}
	written, _, hasDigest := strings.Cut(s.reference.Value, "@")
	if hasTag := strings.HasSuffix(written, ":"+tag.TagStr()); !hasTag && hasDigest {
		return "", skipped("it has a digest and no tag")
	} else if !hasTag {
		written += ":" + tag.TagStr()
	}
	digest, err := a.once(tag.Name(), func() (string, error) {
		// Of a multi-architecture image, this is the index.
		manifest, err := remote.Get(tag, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain))
		if err != nil {
			return "", err
		}
		return manifest.Digest.String(), nil
	})
	return written + "@" + digest, err
}

// unsafeInRevision is all that would need an escape between quotes of either kind.
var unsafeInRevision = regexp.MustCompile(`[^\w.:+/=-]`)

// revisionOf uses GET, since a signed URL is good for no other method. It reads only the headers.
func revisionOf(ctx context.Context, s source) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.location(), nil)
	if err != nil {
		return "", fmt.Errorf("%s is no URL", s.location())
	}
	for _, header := range elements(at(s.http, "extraHeaders")) {
		key, value, _ := strings.Cut(header.Value, ":")
		request.Header.Add(key, strings.TrimSpace(value))
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	defer transport.CloseIdleConnections()
	if insecure := at(s.http, "insecureSkipVerify"); insecure != nil && insecure.Value == "true" {
		transport.TLSClientConfig = &tls.Config{InsecureSkipVerify: true} //nolint:gosec // the pool asks for it
	}
	response, err := (&http.Client{Transport: transport}).Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s answers %s", s.location(), response.Status)
	}
	if tag := unsafeInRevision.ReplaceAllString(strings.TrimPrefix(response.Header.Get("ETag"), "W/"), ""); tag != "" {
		return tag, nil
	}
	if date, err := http.ParseTime(response.Header.Get("Last-Modified")); err == nil {
		return date.UTC().Format(time.RFC3339), nil
	}
	return "", skipped("its server gives neither an ETag nor a date; change source.revision by hand")
}
