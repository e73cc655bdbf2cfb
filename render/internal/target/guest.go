package target

import (
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/render/internal/admission"
	"github.com/jumpset/jumpset/render/internal/spec"
)

// guest is what sets up one replica's operating system.
type guest struct {
	cloudInit   kubevirtv1.CloudInitNoCloudSource
	credentials []kubevirtv1.AccessCredential
	secrets     []*corev1.Secret
}

func (b *Builder) guest(replica spec.Replica) guest {
	source := b.pool.CloudInit
	g := guest{cloudInit: kubevirtv1.CloudInitNoCloudSource{
		UserData: b.pool.UserData, UserDataSecretRef: source.SecretRef,
		NetworkData: b.networkData(replica), NetworkDataSecretRef: source.NetworkDataSecretRef,
	}}
	b.addKeys(&g, replica)

	name, overflow := replica.Name+"-cloudinit", map[string][]byte{}
	move := func(key string, inline *string, ref **corev1.LocalObjectReference) {
		if len(*inline) > admission.MaxInlineCloudInit {
			overflow[key], *inline, *ref = []byte(*inline), "", &corev1.LocalObjectReference{Name: name}
		}
	}
	move("userdata", &g.cloudInit.UserData, &g.cloudInit.UserDataSecretRef)
	move("networkdata", &g.cloudInit.NetworkData, &g.cloudInit.NetworkDataSecretRef)
	if len(overflow) > 0 {
		g.secrets = append(g.secrets, b.secret(name, replica, overflow))
	}
	return g
}

// addKeys hands keys to KubeVirt, which works beside any user data.
func (b *Builder) addKeys(g *guest, replica spec.Replica) {
	ssh := b.pool.Params.SSH
	if ssh.SecretName != "" {
		g.credentials = append(g.credentials, b.credential(ssh.SecretName))
	}
	if len(ssh.AuthorizedKeys) > 0 {
		keys := map[string][]byte{}
		for i, key := range ssh.AuthorizedKeys {
			keys["key"+strconv.Itoa(i)] = []byte(strings.TrimSpace(key))
		}
		secret := b.secret(replica.Name+"-ssh-keys", replica, keys)
		g.secrets, g.credentials = append(g.secrets, secret), append(g.credentials, b.credential(secret.Name))
	}
	if ssh.KeyPerLease {
		// The watcher fills it.
		secret := b.secret(contract.KeySecretName(replica.Name), replica, nil)
		g.secrets, g.credentials = append(g.secrets, secret), append(g.credentials, b.credential(secret.Name))
	}
	if ssh.HasKeys() && !ssh.ByAgent() && g.cloudInit.UserData == "" && g.cloudInit.UserDataSecretRef == nil {
		g.cloudInit.UserData = "#cloud-config\n" // keys travel on the cloud-init disk, so there must be one
	}
}

func (b *Builder) credential(secret string) kubevirtv1.AccessCredential {
	key := &kubevirtv1.SSHPublicKeyAccessCredential{}
	key.Source.Secret = &kubevirtv1.AccessCredentialSecretSource{SecretName: secret}
	switch ssh := b.pool.Params.SSH; {
	case ssh.ByAgent():
		key.PropagationMethod.QemuGuestAgent = &kubevirtv1.QemuGuestAgentSSHPublicKeyAccessCredentialPropagation{
			Users: []string{ssh.User},
		}
	case b.pool.Params.CloudInitConfigDrive != nil:
		key.PropagationMethod.ConfigDrive = &kubevirtv1.ConfigDriveSSHPublicKeyAccessCredentialPropagation{}
	default:
		key.PropagationMethod.NoCloud = &kubevirtv1.NoCloudSSHPublicKeyAccessCredentialPropagation{}
	}
	return kubevirtv1.AccessCredential{SSHPublicKey: key}
}

// secret uses data, since stringData would differ from the live object for ever.
func (b *Builder) secret(name string, replica spec.Replica, data map[string][]byte) *corev1.Secret {
	return &corev1.Secret{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
		ObjectMeta: b.keptMeta(name, replica.Name),
		Type:       corev1.SecretTypeOpaque,
		Data:       data,
	}
}

func (b *Builder) attachGuest(instance *kubevirtv1.VirtualMachineInstanceSpec, g guest) {
	instance.AccessCredentials = g.credentials
	if g.cloudInit != (kubevirtv1.CloudInitNoCloudSource{}) {
		source := kubevirtv1.VolumeSource{CloudInitNoCloud: &g.cloudInit}
		if b.pool.Params.CloudInitConfigDrive != nil {
			source = kubevirtv1.VolumeSource{
				CloudInitConfigDrive: (*kubevirtv1.CloudInitConfigDriveSource)(&g.cloudInit),
			}
		}
		b.attach(instance, spec.Disk{Name: spec.CloudInitDisk}, source)
	}
	if sysprep := b.pool.Params.Sysprep; sysprep != nil {
		b.attach(instance, spec.Disk{Name: spec.SysprepDisk, Device: "cdrom"},
			kubevirtv1.VolumeSource{Sysprep: sysprep})
	}
}
