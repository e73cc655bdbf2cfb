package management

import (
	"math"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/render/internal/spec"
)

// nonRoot is the user that Jumpstarter's own provisioners run the image as. The
// image's default is root.
const nonRoot = 65532

// deployment has no replicas field: the watcher owns that. Its strategy is
// Recreate because nothing stops two processes from sharing one identity.
func deployment(pool *spec.Pool, replica spec.Replica) *appsv1.Deployment {
	template := pool.Set.Template.Metadata
	meta := pool.Meta(pool.Namespace, replica.Name, replica.Name)
	selector := map[string]string{contract.LabelExporter: replica.Name}
	return &appsv1.Deployment{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"},
		ObjectMeta: meta,
		Spec: appsv1.DeploymentSpec{
			Strategy: appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType},
			// No deadline: a rollout waits for the lease, and the Exporter shows failures.
			ProgressDeadlineSeconds: new(int32(math.MaxInt32)),
			Selector:                &metav1.LabelSelector{MatchLabels: selector},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{
					Labels:      spec.Union(template.Labels, meta.Labels, selector),
					Annotations: replica.ExpandValues(template.Annotations),
				},
				Spec: pod(pool, replica),
			},
		},
	}
}

func pod(pool *spec.Pool, replica spec.Replica) corev1.PodSpec {
	pod := corev1.PodSpec{
		AutomountServiceAccountToken: new(false),
		ImagePullSecrets:             pool.Params.Exporter.ImagePullSecrets,
		NodeSelector:                 pool.Class.Scheduling.NodeSelector,
		Tolerations:                  pool.Class.Scheduling.Tolerations,
		SecurityContext: &corev1.PodSecurityContext{
			RunAsNonRoot:   new(true),
			SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		},
		Containers: []corev1.Container{container(pool)},
		Volumes: []corev1.Volume{
			{Name: "config", VolumeSource: corev1.VolumeSource{
				Secret: &corev1.SecretVolumeSource{SecretName: contract.ConfigSecretName(replica.Name)},
			}},
			{Name: "kubeconfig", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{
				SecretName: pool.Credentials(),
				// Only this key, so that the watcher's kubeconfig stays out of the pod.
				Items: []corev1.KeyToPath{{Key: contract.KubeconfigKey, Path: contract.KubeconfigKey}},
			}}},
			{Name: "tmp", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}},
		},
	}
	if !pool.Params.Exporter.PlatformUID {
		pod.SecurityContext.RunAsUser = new(int64(nonRoot))
	}
	wrap(&pod)
	return pod
}

func container(pool *spec.Pool) corev1.Container {
	// adb writes its keys below HOME, and only /tmp is writable.
	env := []corev1.EnvVar{{Name: "HOME", Value: "/tmp"}}
	if pool.Params.Exporter.InsecureTLS {
		env = append(env, corev1.EnvVar{Name: contract.InsecureTLSVariable, Value: "1"})
	}
	return corev1.Container{
		Name:            contract.ExporterContainer,
		Image:           pool.ExporterImage.Image,
		ImagePullPolicy: pool.ExporterImage.ImagePullPolicy,
		Resources:       pool.Class.Scheduling.Resources,
		Env:             env,
		SecurityContext: &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false),
			ReadOnlyRootFilesystem:   new(true),
			Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		},
		VolumeMounts: []corev1.VolumeMount{
			{Name: "config", MountPath: contract.ConfigDir, ReadOnly: true},
			{Name: "kubeconfig", MountPath: contract.KubeconfigDir, ReadOnly: true},
			{Name: "tmp", MountPath: "/tmp"},
		},
	}
}
