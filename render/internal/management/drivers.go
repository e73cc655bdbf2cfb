package management

import (
	"encoding/json"

	"github.com/jumpset/jumpset/internal/canonical"
	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/render/internal/spec"
)

// machineConfig tells a driver which VM is its own.
type machineConfig struct {
	Kubeconfig string `json:"kubeconfig"`
	Namespace  string `json:"namespace"`
	VMName     string `json:"vm_name"`
}

// storageConfig is what the storage driver takes besides.
type storageConfig struct {
	machineConfig
	UploadProxyURL string `json:"upload_proxy_url,omitempty"`
	UploadProxyCA  string `json:"upload_proxy_ca,omitempty"`
}

// leaseConfig is what the lease driver takes besides.
type leaseConfig struct {
	machineConfig
	ExporterConfig string `json:"exporter_config"`
}

// tunnelConfig has a driver that takes a host and a port reach one of the guest's.
type tunnelConfig struct {
	machineConfig
	Port      int32           `json:"port"`
	Driver    string          `json:"driver"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
}

// sshConfig is what the ssh driver takes beside a host and a port.
type sshConfig struct {
	machineConfig
	User         string `json:"user"`
	IdentityFile string `json:"identity_file"`
}

// machine makes the entries of one replica's exporter config.
type machine struct {
	pool    *spec.Pool
	replica spec.Replica
}

func drivers(pool *spec.Pool, replica spec.Replica) map[string]contract.Driver {
	m := machine{pool, replica}
	all := m.ownDrivers(nil)
	own := canonical.Object(m.ownVM())
	for name, class := range spec.EvidenceDrivers {
		all[name] = contract.Driver{Type: class, Config: own}
	}
	for _, port := range pool.Ports {
		delete(all, port.Name)
		if pool.ServiceType == spec.Tunnel && port.Driver != "" {
			config := tunnelConfig{m.ownVM(), port.Port, port.Driver, m.portArguments(port)}
			all[port.Name] = contract.Driver{Type: spec.OwnDriver + "tunnelled", Config: canonical.Object(config)}
		}
	}
	for _, driver := range pool.Set.Template.Spec.Drivers {
		all[driver.Name] = m.instance(driver.Instance)
	}
	all[contract.LeaseDriver] = contract.Driver{
		Type: spec.OwnDriver + "Lease", Config: canonical.Object(leaseConfig{m.ownVM(), contract.ConfigFile}),
	}
	return all
}

// portArguments are those that a port's driver takes beside its host and port, if any.
func (m machine) portArguments(port spec.NamedPort) json.RawMessage {
	if port.Driver != spec.SSHDriver {
		return nil
	}
	return canonical.Object(sshConfig{m.ownVM(), m.pool.Login, contract.ConfigDir + "/" + contract.PrivateKey})
}

func (m machine) ownDrivers(given json.RawMessage) map[string]contract.Driver {
	all := map[string]contract.Driver{}
	for name, class := range spec.MachineDrivers {
		all[name] = contract.Driver{Type: class, Config: m.config(class, given)}
	}
	return all
}

func (m machine) ownVM() machineConfig {
	return machineConfig{
		Kubeconfig: contract.KubeconfigDir + "/" + contract.KubeconfigKey,
		Namespace:  m.pool.Params.Namespace, VMName: m.replica.Name,
	}
}

func (m machine) config(class string, given json.RawMessage) json.RawMessage {
	config := storageConfig{machineConfig: m.ownVM()}
	_ = json.Unmarshal(given, &config.machineConfig) // absent, or else spec has checked it
	if storage := m.pool.Params.Storage; class == spec.StorageDriver {
		config.UploadProxyURL, config.UploadProxyCA = storage.UploadProxyURL, storage.UploadProxyCA
	}
	return canonical.Object(config)
}

func (m machine) instance(given spec.Instance) contract.Driver {
	given.Config = json.RawMessage(m.replica.Expand(string(given.Config)))
	driver := contract.Driver{
		Type: given.Type, Ref: given.Ref, Description: m.replica.Expand(given.Description),
		Config: arguments(given.Config), Children: map[string]contract.Driver{},
	}
	if class := spec.MachineDriver(given.Type); class != "" {
		driver.Type, driver.Config = class, m.config(class, given.Config)
	} else if spec.IsWholeMachine(given.Type) {
		driver = contract.Driver{Children: m.ownDrivers(given.Config)}
	}
	for name, child := range given.Children {
		driver.Children[name] = m.instance(child)
	}
	return driver
}

// arguments is nil for an empty object, since Jumpstarter reads a driver with an
// empty config as no driver at all.
func arguments(config json.RawMessage) json.RawMessage {
	var members map[string]json.RawMessage
	if json.Unmarshal(config, &members) != nil || len(members) == 0 {
		return nil
	}
	return canonical.Sorted(config)
}
