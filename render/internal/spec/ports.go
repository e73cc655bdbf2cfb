package spec

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render/internal/shape"
	"github.com/jumpset/jumpset/render/internal/tree"
)

// portDrivers are the types of the drivers that a port may name briefly.
var portDrivers = map[string]string{
	"TcpNetwork": "jumpstarter_driver_network.driver.TcpNetwork",
	"Adbd":       OwnDriver + "Adbd",
	"AdbServer":  "jumpstarter_driver_adb.driver.AdbServer",
	"RootCanal":  "jumpstarter_driver_rootcanal.driver.RootCanal",
	"Netsim":     "jumpstarter_driver_netsim.driver.Netsim",
}

var driverForName = map[string]string{"adb": "Adbd", "rootcanal": "RootCanal", "netsim": "Netsim"}

// adbServerPort is where an adb server listens. A device's daemon is on any other.
const adbServerPort = 5037

// NamedPort is a forwarded port.
type NamedPort struct {
	Name string
	Port int32
	// Driver is empty if the template has a driver of this name.
	Driver string
	At     tree.At
}

// HasServices says that the pool's ports are not tunnelled, and that it has some.
func (p *Pool) HasServices() bool { return len(p.Ports) > 0 && p.ServiceType != Tunnel }

// Closed says that a NetworkPolicy covers the pool's guests.
func (p *Pool) Closed() bool { return !p.HasServices() || len(p.Params.Service.AllowFrom) > 0 }

// ServiceName names the Service that has a port of a replica.
func (p *Pool) ServiceName(replica Replica, port NamedPort) string {
	if p.Params.Service.Shared {
		return replica.Name
	}
	return contract.ServiceName(replica.Name, port.Name)
}

func (p *Pool) resolvePorts() {
	ssh, forwarded := p.ParamsAt.Key("sshAccess"), p.ParamsAt.Key("forwardPorts")
	if p.Params.SSHAccess != "" && atMostOne(ssh, forwarded.Key("ssh")) {
		p.addPort(ssh, "ssh", Port{Port: 22})
	}
	for name, port := range p.Params.ForwardPorts {
		at := forwarded.Key(name)
		if _, taken := MachineDrivers[name]; taken {
			at.Report(finding.Reserved, "the injected "+name+" driver has this name", "choose another")
		} else if at.Sound() && shape.CheckFormat(at, "portName", name) {
			p.addPort(at, name, port)
		}
	}
	slices.SortFunc(p.Ports, func(a, b NamedPort) int { return strings.Compare(a.Name, b.Name) })
	p.resolveService()
}

func (p *Pool) addPort(at tree.At, name string, port Port) {
	driver := cmp.Or(port.Driver, driverForName[name], "TcpNetwork")
	if port.Driver == "" && name == "adb" && port.Port == adbServerPort {
		driver = "AdbServer"
	}
	full := cmp.Or(portDrivers[driver], driver)
	if fault, _ := shape.FormatFault("driverType", full); fault != "" {
		at.Key("driver").Report(finding.InvalidValue,
			tree.Quote(driver)+" is neither a known driver nor the path of a Python class",
			tree.Suggest(driver, slices.Sorted(maps.Keys(portDrivers))))
		full = ""
	}
	if slices.ContainsFunc(p.Set.Template.Spec.Drivers, func(d Driver) bool { return d.Name == name }) {
		full = ""
	}
	p.checkInstalled(at, full, fmt.Sprintf("write {port: %d, driver: TcpNetwork} for a raw connection", port.Port))
	p.Ports = append(p.Ports, NamedPort{Name: name, Port: port.Port, Driver: full, At: at})
}

func (p *Pool) resolveService() {
	service, at, ssh := p.Params.Service, p.ParamsAt.Key("service"), p.ParamsAt.Key("sshAccess")
	p.ServiceType = cmp.Or(service.Type, p.Params.SSHAccess, Tunnel)
	checkUserMetadata(at, "Service")
	p.checkClients(at)
	overruled := p.Params.SSHAccess != "" && p.ServiceType != p.Params.SSHAccess
	if overruled && layerOf(ssh) >= layerOf(at.Key("type")) {
		ssh.Report(finding.Overruled, "service.type takes precedence, so SSH gets a "+string(p.ServiceType),
			"make the two agree, or write forwardPorts: {ssh: 22} in its place")
	}
	if len(p.Ports) > 0 && (len(p.Networks) == 0 || !p.Networks[0].Value.IsDefault()) {
		p.Ports[0].At.Report(finding.Conflict, "a VM's ports are reached only through the pod network",
			"remove autoattachPodInterface: false, or forward no ports")
	}
	if !p.HasServices() {
		p.checkNoServices(at)
		return
	}
	for i, port := range p.Ports {
		same := slices.IndexFunc(p.Ports[:i], func(other NamedPort) bool { return other.Port == port.Port })
		if service.Shared && same >= 0 {
			port.At.Report(finding.Conflict,
				fmt.Sprintf("%s is port %d too, and a shared Service can list a port only once",
					p.Ports[same].Name, port.Port),
				"keep one, and expose it under the other name with a ref driver")
		}
	}
}

// checkNoServices reports the settings that only a Service has.
func (p *Pool) checkNoServices(service tree.At) {
	if !p.ParamsAt.Sound() {
		return
	}
	keys := []string{"host", "labels", "annotations", "loadBalancerSourceRanges"}
	cause, when := service.Key("type"), "on a Tunnel, which is the default; set service.type to get Services"
	if len(p.Ports) == 0 {
		keys, cause, when = append(keys, "type", "shared"), p.ParamsAt.Key("forwardPorts"),
			"without sshAccess or forwardPorts"
	}
	for _, key := range keys {
		p.unused(service.Key(key), cause, when)
	}
}
