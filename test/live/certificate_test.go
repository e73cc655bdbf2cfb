//go:build live

package live_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/keyutil"
)

// These are in a folder of their own, since virt-api reloads them at every write beside them.
const (
	caFile = scratch + "/tls/ca.crt"
	// certFile and keyFile are what the lab's programs serve TLS with. They are also an administrator's.
	certFile, keyFile = scratch + "/tls/tls.crt", scratch + "/tls/tls.key"
	// certName is the user that they stand for.
	certName = "lab"
)

func (l *lab) writeCertificates() {
	from, until := time.Now().Add(-time.Hour), time.Now().AddDate(1, 0, 0)
	ca := &x509.Certificate{
		Subject: pkix.Name{CommonName: "lab-ca"}, NotBefore: from, NotAfter: until,
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	leaf := &x509.Certificate{
		Subject:   pkix.Name{CommonName: certName, Organization: []string{"system:masters"}},
		NotBefore: from, NotAfter: until, KeyUsage: x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
		IPAddresses: []net.IP{
			net.ParseIP("127.0.0.1"), net.ParseIP(host), net.ParseIP(targetHost), net.ParseIP(apiService),
		},
		DNSNames: append([]string{"kubernetes.default.svc", virtAPIService}, imageHosts...),
	}
	caKey, key := l.newKey(), l.newKey()
	ca, caText := l.sign(ca, caKey, ca, caKey)
	_, leafText := l.sign(leaf, key, ca, caKey)
	keyText, err := keyutil.MarshalPrivateKeyToPEM(key)
	require.NoError(l.t, err)
	l.write("tls/ca.crt", caText)
	l.write("tls/tls.crt", append(leafText, caText...))
	l.write("tls/tls.key", keyText)
}

func (l *lab) newKey() *ecdsa.PrivateKey {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(l.t, err)
	return key
}

func (l *lab) sign(
	template *x509.Certificate, key *ecdsa.PrivateKey, ca *x509.Certificate, caKey *ecdsa.PrivateKey,
) (*x509.Certificate, []byte) {
	der, err := x509.CreateCertificate(rand.Reader, template, ca, key.Public(), caKey)
	require.NoError(l.t, err)
	signed, err := x509.ParseCertificate(der)
	require.NoError(l.t, err)
	return signed, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
}
