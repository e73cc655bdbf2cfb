package contract

import (
	"encoding/json"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ReplicaKey holds the encoded Replica in a replica's ConfigMap.
const ReplicaKey = "replica.json"

// ReplicaFormat is the version of Replica that this build writes and reads. A new
// optional field needs no new version.
const ReplicaFormat = 1

// Replica is all that the watcher knows of Git. Its ConfigMap has the name and
// namespace of the replica's Exporter and Deployment.
type Replica struct {
	Format int `json:"format"`
	// Set is the full name of the ExporterSet.
	Set   string `json:"set"`
	Index int    `json:"index"`
	// Pool names the ConfigMap that lists the set's replicas. The first release rendered none.
	Pool string `json:"pool,omitempty"`
	// Variant is the same for replicas that have the same overrides, and so tend to fail alike.
	Variant string `json:"variant,omitempty"`
	// Quarantined takes the replica offline after any lease.
	Quarantined bool    `json:"quarantined,omitempty"`
	Scaling     Scaling `json:"scaling"`
	Target      Target  `json:"target"`
	// CABundle replaces Jumpstarter's own CA ConfigMap.
	CABundle       *ConfigMapKey `json:"caBundle,omitempty"`
	ExitOnLeaseEnd bool          `json:"exitOnLeaseEnd"`
	// Drivers are the complete entries of the exporter config, by name.
	Drivers map[string]Driver `json:"drivers"`
	// Hooks is that part of the exporter config, as JSON.
	Hooks json.RawMessage `json:"hooks,omitempty"`
	// Ports become further entries once their addresses are known.
	Ports []Port `json:"ports,omitempty"`
}

// Scaling is the set's policy. It leaves out maxReplicas, so that scaling
// changes no existing replica.
type Scaling struct {
	MinReplicas          int32           `json:"minReplicas"`
	MinAvailableReplicas int32           `json:"minAvailableReplicas"`
	ScaleDownCooldown    metav1.Duration `json:"scaleDownCooldown"`
	BindingMode          BindingMode     `json:"bindingMode"`
}

// Target says where the replica's VM is.
type Target struct {
	// CredentialsSecret is in the ConfigMap's namespace.
	CredentialsSecret string `json:"credentialsSecret"`
	Namespace         string `json:"namespace"`
	VirtualMachine    string `json:"virtualMachine"`
	// Secrets are those rendered for this VM alone; it cannot start without them.
	Secrets []string `json:"secrets,omitempty"`
	// KeySecret, if set, is the one among them that takes each clean VM's public key.
	KeySecret string `json:"keySecret,omitempty"`
	// Host, if set, replaces the host of every resolved address.
	Host string `json:"host,omitempty"`
}

// ConfigMapKey is one key of a ConfigMap in the same namespace.
type ConfigMapKey struct {
	Name string `json:"name"`
	Key  string `json:"key"`
}

// Driver is one entry of an exporter config: a Type with its Config, a Ref, or only Children.
type Driver struct {
	Type        string `json:"type,omitempty"`
	Ref         string `json:"ref,omitempty"`
	Description string `json:"description,omitempty"`
	// Config is a JSON object, absent when empty.
	Config   json.RawMessage   `json:"config,omitempty"`
	Children map[string]Driver `json:"children,omitempty"`
}

// Port is a guest port behind a Service.
type Port struct {
	// Name is that of the driver, and of the port in the Service.
	Name    string `json:"name"`
	Service string `json:"service"`
	// Driver is the type to configure with the resolved host and port. It is
	// empty when an entry of Replica.Drivers has taken the name.
	Driver string `json:"driver,omitempty"`
	// Config is a JSON object with that driver's further arguments, if it has any.
	Config json.RawMessage `json:"config,omitempty"`
}

// CA is where the CA of Jumpstarter's endpoint is: the class's, or else where Jumpstarter publishes its own.
func (r *Replica) CA() ConfigMapKey {
	if r.CABundle != nil {
		return *r.CABundle
	}
	return ConfigMapKey{Name: "jumpstarter-service-ca-cert", Key: "ca.crt"}
}

// Encode returns the data of the replica's ConfigMap.
func (r *Replica) Encode() (map[string]string, error) {
	text, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return nil, err
	}
	return map[string]string{ReplicaKey: string(text) + "\n"}, nil
}

// DecodeReplica reads the data of a replica's ConfigMap.
func DecodeReplica(data map[string]string) (*Replica, error) {
	text, ok := data[ReplicaKey]
	if !ok {
		return nil, fmt.Errorf("it has no key %s", ReplicaKey)
	}
	var r Replica
	if err := json.Unmarshal([]byte(text), &r); err != nil {
		return nil, fmt.Errorf("%s: %w", ReplicaKey, err)
	}
	if r.Format != ReplicaFormat {
		return nil, fmt.Errorf(
			"%s has format %d and this build reads %d: use the same jumpset release to render and to watch",
			ReplicaKey, r.Format, ReplicaFormat)
	}
	if r.Set == "" || r.Target.CredentialsSecret == "" || r.Target.Namespace == "" || r.Target.VirtualMachine == "" {
		return nil, errors.New(ReplicaKey + " lacks its set, credentials Secret, namespace or VM: render it again")
	}
	return &r, nil
}
