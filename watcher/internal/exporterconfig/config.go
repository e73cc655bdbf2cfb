// Package exporterconfig works out the file that `jmp run` reads, and the Secret
// that holds it. It writes nothing, and knows nothing of leases.
package exporterconfig

import (
	"encoding/json"
	"maps"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/jumpset/jumpset/internal/canonical"
	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/watcher/internal/address"
)

// Values are what is known only at run time.
type Values struct {
	Namespace, Name string
	Endpoint, Token string
	ExitOnLeaseEnd  bool
	// CA is PEM, or empty for the default roots.
	CA []byte
	// Addresses has every port of the replica that has a driver.
	Addresses map[string]address.Address
}

type config struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Namespace string `json:"namespace"`
		Name      string `json:"name"`
	} `json:"metadata"`
	Endpoint string `json:"endpoint"`
	Token    string `json:"token"`
	TLS      struct {
		// CA is written in base64, as Jumpstarter wants it.
		CA []byte `json:"ca"`
	} `json:"tls"`
	ExitOnLeaseEnd bool                       `json:"exitOnLeaseEnd"`
	Export         map[string]contract.Driver `json:"export"`
	Hooks          json.RawMessage            `json:"hooks,omitempty"`
}

type portConfig struct {
	Host string `json:"host"`
	Port int32  `json:"port"`
}

// Encode returns a replica's ExporterConfig. The same values give the same bytes.
func Encode(replica *contract.Replica, values Values) ([]byte, error) {
	c := config{
		APIVersion: jumpstarter.GroupVersion.String(), Kind: "ExporterConfig",
		Endpoint: values.Endpoint, Token: values.Token,
		ExitOnLeaseEnd: values.ExitOnLeaseEnd, Export: map[string]contract.Driver{}, Hooks: replica.Hooks,
	}
	c.Metadata.Namespace, c.Metadata.Name = values.Namespace, values.Name
	// Never nil: Jumpstarter refuses a null.
	c.TLS.CA = append([]byte{}, values.CA...)
	for _, port := range replica.Ports {
		if port.Driver == "" {
			continue
		}
		resolved := values.Addresses[port.Name]
		settings, err := json.Marshal(portConfig{resolved.Host, resolved.Port})
		if err == nil && port.Config != nil {
			settings, err = jsonpatch.MergePatch(port.Config, settings)
		}
		if err != nil {
			return nil, err
		}
		c.Export[port.Name] = contract.Driver{Type: port.Driver, Config: settings}
	}
	maps.Copy(c.Export, replica.Drivers)
	text, err := json.Marshal(c)
	if err != nil {
		return nil, err
	}
	return canonical.YAML11(text)
}
