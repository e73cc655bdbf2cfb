package remote

import (
	"context"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ArgoCDConfig is the ConfigMap that has the health checks.
const ArgoCDConfig = "argocd-cm"

// ClusterSecret is the label of the Secrets that register clusters with Argo CD.
var ClusterSecret = client.MatchingLabels{"argocd.argoproj.io/secret-type": "cluster"}

// ClusterAccess is the key config of such a Secret.
type ClusterAccess struct {
	BearerToken string `json:"bearerToken,omitempty"`
	TLS         struct {
		Insecure   bool   `json:"insecure"`
		ServerName string `json:"serverName,omitempty"`
		CAData     []byte `json:"caData,omitempty"`
	} `json:"tlsClientConfig"`
}

// Registered returns the Secrets of the clusters that the Argo CD in the namespace knows.
func (c Cluster) Registered(ctx context.Context) ([]corev1.Secret, error) {
	var secrets corev1.SecretList
	err := c.List(ctx, &secrets, client.InNamespace(c.Namespace), ClusterSecret)
	return secrets.Items, err
}

// RepoServer returns that of the Argo CD in the namespace, or nil.
func (c Cluster) RepoServer(ctx context.Context) (*appsv1.Deployment, error) {
	var deployments appsv1.DeploymentList
	err := c.List(ctx, &deployments, client.InNamespace(c.Namespace))
	// Helm and the operator put a name of the user's in front.
	for _, deployment := range deployments.Items {
		if strings.HasSuffix(deployment.Name, "-repo-server") {
			return &deployment, nil
		}
	}
	return nil, err
}
