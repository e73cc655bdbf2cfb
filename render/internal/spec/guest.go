package spec

import (
	corev1 "k8s.io/api/core/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
)

// Guest is how the operating system is set up.
type Guest struct {
	CloudInit            string                    `json:"cloudInit,omitempty" doc:"Cloud-init user data. Over 2048 bytes, it moves into the Secret <replica>-cloudinit."`
	CloudInitNoCloud     CloudInitSource           `json:"cloudInitNoCloud,omitempty" doc:"The other sources of cloud-init data."`
	CloudInitConfigDrive *CloudInitSource          `json:"cloudInitConfigDrive,omitempty" doc:"In place of cloudInitNoCloud, hands over the data on a config drive, as Ignition and cloudbase-init need. {} is enough beside cloudInit."`
	SSH                  SSH                       `json:"ssh,omitempty" doc:"Who may log in."`
	Hostname             string                    `json:"hostname,omitempty" doc:"The guest's host name; the replica's name unless given. {index} and {replica} stand for each replica's."`
	Subdomain            string                    `json:"subdomain,omitempty" format:"name" doc:"The guest's DNS subdomain in the cluster."`
	Sysprep              *kubevirtv1.SysprepSource `json:"sysprep,omitempty" doc:"Windows answer files, attached as a cdrom: configMap: {name} or secret: {name}, with a key autounattend.xml or unattend.xml."`
}

// CloudInitSource is KubeVirt's volume source, whose userData is Guest.CloudInit.
type CloudInitSource struct {
	SecretRef            *corev1.LocalObjectReference `json:"secretRef,omitempty" doc:"A Secret in the VMs' namespace with the key userdata, in place of cloudInit: {name}."`
	NetworkData          string                       `json:"networkData,omitempty" doc:"Cloud-init network data. {index} and {replica} stand for each replica's."`
	NetworkDataSecretRef *corev1.LocalObjectReference `json:"networkDataSecretRef,omitempty" doc:"A Secret with the key networkdata, in place of networkData: {name}."`
}

// SSH gives the guest public keys.
type SSH struct {
	User              string   `json:"user,omitempty" format:"user" doc:"The account that gets the keys; the image's default user unless given."`
	KeyPerLease       bool     `json:"keyPerLease,omitempty" default:"false" doc:"Gives each clean VM a key pair of its own, with which its lease holder's j ssh logs in: as user, or else as root."`
	AuthorizedKeys    []string `json:"authorizedKeys,omitempty" format:"publicKey" doc:"Public keys."`
	SecretName        string   `json:"secretName,omitempty" format:"name" doc:"A Secret in the VMs' namespace whose values are public keys."`
	PropagationMethod string   `json:"propagationMethod,omitempty" default:"noCloud" enum:"noCloud,qemuGuestAgent" doc:"Cloud-init installs keys at first boot. The guest agent follows changes, and needs user to exist."`
}

// ByAgent reports whether keys reach the guest without cloud-init.
func (s SSH) ByAgent() bool { return s.PropagationMethod == "qemuGuestAgent" }

// HasKeys reports whether there is any key to install.
func (s SSH) HasKeys() bool { return len(s.AuthorizedKeys) > 0 || s.SecretName != "" || s.KeyPerLease }
