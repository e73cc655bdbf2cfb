//go:build live

package live_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/test/cluster"
)

// platformUID is for a pod that leaves its user to the platform, as under OpenShift.
const platformUID = 1000650000

// container runs one container of a pod under podman, with its user, mounts and
// security settings. All share the lab's network.
type container struct {
	side cluster.Side
	pod  *corev1.Pod
	spec corev1.Container
}

func (c container) name() string { return string(c.pod.UID) }

func (c container) volume(name string) string { return filepath.Join(scratch, "pods", c.name(), name) }

func (c container) mountVolumes(ctx context.Context) error {
	for _, mount := range c.spec.VolumeMounts {
		volume := c.pod.Spec.Volumes[slices.IndexFunc(c.pod.Spec.Volumes, func(v corev1.Volume) bool {
			return v.Name == mount.Name
		})]
		files, err := c.files(ctx, volume)
		if err != nil {
			return err
		}
		dir := c.volume(volume.Name)
		if err := cmp.Or(os.MkdirAll(dir, 0o755), os.Chmod(dir, 0o777)); err != nil {
			return err
		}
		for name, text := range files {
			folder{c.side.T, dir}.write(name, text)
		}
	}
	return nil
}

func (c container) files(ctx context.Context, volume corev1.Volume) (map[string][]byte, error) {
	switch {
	case volume.Secret != nil:
		secret := &corev1.Secret{}
		err := c.side.Get(ctx, client.ObjectKey{Namespace: c.pod.Namespace, Name: volume.Secret.SecretName}, secret)
		if len(volume.Secret.Items) == 0 {
			return secret.Data, err
		}
		files := map[string][]byte{}
		for _, item := range volume.Secret.Items {
			files[item.Path] = secret.Data[item.Key]
		}
		return files, err
	case volume.Projected != nil:
		account := &corev1.ServiceAccount{
			ObjectMeta: metav1.ObjectMeta{Namespace: c.pod.Namespace, Name: c.pod.Spec.ServiceAccountName},
		}
		request := &authenticationv1.TokenRequest{
			Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(86400))},
		}
		err := c.side.SubResource("token").Create(ctx, account, request)
		return map[string][]byte{
			"token": []byte(request.Status.Token), "ca.crt": c.side.Config.CAData, "namespace": []byte(c.pod.Namespace),
		}, err
	}
	return nil, nil
}

func (c container) command() *exec.Cmd {
	server, _ := url.Parse(c.side.Config.Host)
	args := []string{
		"run", "--rm", "--name", c.name(), "--network=host", "--pull=never",
		"--log-driver=none", "--no-hosts", "--hostname", c.pod.Name,
		"--env", "KUBERNETES_SERVICE_HOST=" + server.Hostname(), "--env", "KUBERNETES_SERVICE_PORT=" + server.Port(),
	}
	args = append(args, c.confinement()...)
	for _, variable := range c.spec.Env {
		args = append(args, "--env", variable.Name+"="+variable.Value)
	}
	for _, mount := range c.spec.VolumeMounts {
		args = append(args,
			fmt.Sprintf("--mount=type=bind,src=%s,dst=%s,ro=%t", c.volume(mount.Name), mount.MountPath, mount.ReadOnly))
	}
	if len(c.spec.Command) > 0 {
		entrypoint, _ := json.Marshal(c.spec.Command)
		args = append(args, "--entrypoint", string(entrypoint))
	}
	if c.spec.Name == contract.ExporterContainer {
		args = append(args, c.exporterImage()...)
	} else {
		args = append(args, c.spec.Image)
	}
	return exec.Command("podman", append(args, c.spec.Args...)...)
}

func (c container) confinement() (args []string) {
	own := ptr.Deref(c.spec.SecurityContext, corev1.SecurityContext{})
	shared := ptr.Deref(c.pod.Spec.SecurityContext, corev1.PodSecurityContext{})
	if user := cmp.Or(own.RunAsUser, shared.RunAsUser); user != nil || c.spec.Name == contract.ExporterContainer {
		args = append(args, fmt.Sprint("--user=", ptr.Deref(user, platformUID)))
	}
	if ptr.Deref(own.ReadOnlyRootFilesystem, false) {
		args = append(args, "--read-only", "--read-only-tmpfs=false")
	}
	if !ptr.Deref(own.AllowPrivilegeEscalation, true) {
		args = append(args, "--security-opt=no-new-privileges")
	}
	for _, capability := range ptr.Deref(own.Capabilities, corev1.Capabilities{}).Drop {
		args = append(args, "--cap-drop="+string(capability))
	}
	return args
}

// exporterImage stands in for any exporter image with this machine's own programs, read-only.
func (c container) exporterImage() []string {
	root := c.volume("root")
	_ = os.MkdirAll(filepath.Join(root, "etc"), 0o755)
	args := []string{
		"--env", "PATH=" + program("") + ":/usr/bin:/bin", "--volume=/etc/alternatives:/etc/alternatives:ro",
	}
	entries, _ := os.ReadDir("/")
	for _, entry := range entries {
		path := "/" + entry.Name()
		if !slices.Contains([]string{"/dev", "/etc", "/proc", "/run", "/sys", "/tmp", "/var"}, path) {
			args = append(args, "--volume="+path+":"+path+":ro")
		}
	}
	return append(args, "--rootfs", root)
}
