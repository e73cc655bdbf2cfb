package exporterconfig

import (
	"crypto/ed25519"
	"encoding/pem"

	"golang.org/x/crypto/ssh"
	corev1 "k8s.io/api/core/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/jumpset/jumpset/internal/contract"
)

// addKeyPair keeps the published pair if that was made for this clean VM, and otherwise makes one.
func addKeyPair(config, published *corev1.Secret, cleanVM string) {
	contract.Annotate(config, contract.AnnotationKeyFor, cleanVM)
	if published != nil && published.Annotations[contract.AnnotationKeyFor] == cleanVM &&
		published.Data[contract.PrivateKey] != nil {
		config.Data[contract.PrivateKey] = published.Data[contract.PrivateKey]
		config.Data[contract.PublicKey] = published.Data[contract.PublicKey]
		return
	}
	// None of these fails for an Ed25519 key.
	public, private, err := ed25519.GenerateKey(nil)
	utilruntime.Must(err)
	block, err := ssh.MarshalPrivateKey(private, "")
	utilruntime.Must(err)
	authorized, err := ssh.NewPublicKey(public)
	utilruntime.Must(err)
	config.Data[contract.PrivateKey] = pem.EncodeToMemory(block)
	config.Data[contract.PublicKey] = ssh.MarshalAuthorizedKey(authorized)
}
