package connect

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/internal/contract"
)

// A token follows from the names and UID of its Secret and account, and from nothing else.
// So each gets a Secret with a new name: one of the old name would bring the old token back.
const (
	// annotationFor on a token's Secret is the credentials Secret that it was issued for.
	annotationFor = contract.Group + "/credentials"
	// annotationRetired says that a rotation has yet to end it.
	annotationRetired = contract.Group + "/retired"
	// revoked takes the place of a token whose Secret is in manifests/target, which the next
	// apply would make again if it were deleted.
	revoked = "revoked"
)

// token is the Secret of one that works.
type token struct {
	*corev1.Secret
	// stored says that the credentials Secret has it.
	stored bool
}

func (t *token) retired() bool { return t.Annotations[annotationRetired] != "" }

func (r *run) owner() string { return contract.Ref(r.management.Namespace, r.Secret) }

// tokens returns an identity's, less those of other credentials Secrets. One that is stored comes first.
func (r *run) tokens(id identity) (tokens []*token, err error) {
	var secrets corev1.SecretList
	ofType := client.MatchingFields{"type": string(corev1.SecretTypeServiceAccountToken)}
	if err := r.target.List(r.ctx, &secrets, client.InNamespace(r.target.Namespace), ofType); err != nil {
		return nil, fmt.Errorf("cannot read namespace %s of the target cluster: %w", r.target.Namespace, err)
	}
	stored := r.stored(id).BearerToken
	for _, secret := range secrets.Items {
		switch value := string(secret.Data[corev1.ServiceAccountTokenKey]); {
		case secret.Annotations[corev1.ServiceAccountNameKey] != id.account || value == revoked:
		case value != "" && value == stored:
			tokens = slices.Insert(tokens, 0, &token{&secret, true})
		// A dry run has not marked those that it retires.
		case secret.Annotations[annotationFor] == r.owner(), slices.Contains(r.retiring, secret.Name):
			tokens = append(tokens, &token{&secret, false})
		}
	}
	return tokens, nil
}

func (r *run) currentToken(id identity) (*corev1.Secret, error) {
	tokens, err := r.tokens(id)
	if err != nil {
		return nil, err
	}
	for _, t := range tokens {
		if !t.retired() && !slices.Contains(r.retiring, t.Name) {
			return t.Secret, r.awaitToken(t.Secret)
		}
	}
	secret := tokenSecret(r.target.Namespace, id.account)
	secret.GenerateName, secret.Annotations[annotationFor] = id.account+"-token-", r.owner()
	if err := r.create(r.target, secret); err != nil {
		return nil, err
	}
	return secret, r.awaitToken(secret)
}

func tokenSecret(namespace, account string) *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: namespace, Annotations: map[string]string{corev1.ServiceAccountNameKey: account},
		},
		Type: corev1.SecretTypeServiceAccountToken,
	}
}

func (r *run) awaitToken(secret *corev1.Secret) error {
	err := wait.PollUntilContextTimeout(r.ctx, 100*time.Millisecond, time.Minute, true,
		func(ctx context.Context) (bool, error) {
			if r.DryRun || len(secret.Data[corev1.ServiceAccountTokenKey]) > 0 {
				return true, nil
			}
			return false, r.target.Get(ctx, client.ObjectKeyFromObject(secret), secret)
		})
	if err != nil {
		return fmt.Errorf("the target has put no token in %s: %w; check its controller manager, and run this again",
			describe(secret), err)
	}
	return nil
}
