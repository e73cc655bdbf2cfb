package simulation_test

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/jumpset/jumpset/internal/contract"
)

// keyOn is the public key that a guest would install now.
func (w *world) keyOn(replica string) string {
	if secret := get[*corev1.Secret](w.target, contract.KeySecretName(replica)); secret != nil {
		return string(secret.Data[contract.PublicKey])
	}
	return ""
}

// judgeKey wants a lease on a clean VM to have a key which its guest takes, and which no other lease has had.
func (w *world) judgeKey(replica, lease string, disk *content) {
	key := w.keyOfPod[replica]
	w.check(key != "" && key == w.keyOn(replica), "%s gets a key that the guest of %s will not install", lease, replica)
	w.check(disk.key == "" || disk.key == key, "%s gets a key that %s has not booted with", lease, replica)
	w.check(w.keyHolders[key] == "" || w.keyHolders[key] == lease, "%s gets the key of %s", lease, w.keyHolders[key])
	w.keyHolders[key] = lease
}
