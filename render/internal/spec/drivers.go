package spec

import (
	"maps"
	"slices"
	"strings"

	"github.com/jumpset/jumpset/internal/code"
	"github.com/jumpset/jumpset/render/internal/tree"
)

// KubeVirtDriverPrefix starts the type of every driver that acts on the VM.
const KubeVirtDriverPrefix = "jumpstarter_driver_kubevirt.driver."

// MachineDrivers are the types of the drivers that every exporter gets, by name.
var MachineDrivers = map[string]string{
	"power":   KubeVirtDriverPrefix + "KubevirtPower",
	"console": KubeVirtDriverPrefix + "KubevirtConsole",
	"storage": KubeVirtDriverPrefix + "KubevirtStorage",
}

// upstreamDrivers are the packages jumpstarter_driver_NAME of the Jumpstarter
// source that has the KubeVirt drivers.
var upstreamDrivers = strings.Fields(`
	adb androidemulator ble bt_peer can composite corellium cuttlefish doip dut_network dutlink energenie esp32
	flashers gpiod http http_power iscsi kubevirt mitmproxy network noyito_relay obd opendal pi_pico power probe_rs
	pyserial qemu renode ridesx sdwire shell snmp someip ssh ssh_mitm ssh_mount stlink_msd tasmota tftp tmt uboot
	uds uds_can uds_doip ustreamer vnc xcp yepkit`)

// noteIfNotUpstream has no doubt of a package that does not claim to be Jumpstarter's.
func noteIfNotUpstream(at tree.At, driverType, otherwise string) {
	module, _, _ := strings.Cut(driverType, ".")
	name, claims := strings.CutPrefix(module, "jumpstarter_driver_")
	if claims && !slices.Contains(upstreamDrivers, name) {
		at.Report(code.UnknownDriver,
			"the Jumpstarter source that has the KubeVirt drivers has no "+module+
				", and an exporter that lacks a driver does not start",
			"add it to the exporter image, or "+otherwise)
	}
}

func (p *Pool) checkDrivers() {
	drivers, list := p.Set.Template.Spec.Drivers, p.SetAt.Key("spec", "template", "spec", "drivers")
	names := slices.Sorted(maps.Keys(MachineDrivers))
	for _, port := range p.Ports {
		names = append(names, port.Name)
	}
	own := map[string]bool{}
	for i, driver := range drivers {
		if own[driver.Name] && driver.Name != "" {
			list.Index(i).Key("name").Report(code.Duplicate, "another driver is named "+tree.Quote(driver.Name),
				"give each its own name")
		}
		own[driver.Name] = true
		names = append(names, driver.Name)
	}
	for i, driver := range drivers {
		p.checkDriver(list.Index(i), driver.Name, driver.Instance, names)
	}
}

// checkDriver takes its dotted path, and the names at the top of the config.
func (p *Pool) checkDriver(at tree.At, path string, driver Instance, names []string) {
	if len(driver.Children) == 0 || driver.Config != nil {
		exactlyOne(at, "type", "ref")
	} else {
		atMostOne(at.Key("type"), at.Key("ref"))
	}
	_ = atMostOne(at.Key("ref"), at.Key("config")) && atMostOne(at.Key("ref"), at.Key("children"))
	if config := at.Key("config"); config.Given() && config.Node().Kind != tree.Map {
		config.Reject(code.InvalidValue, "expected a map, found "+config.Node().Kind.String(),
			"write the driver's arguments as key: value pairs")
	}
	noteIfNotUpstream(at.Key("type"), driver.Type, "check its spelling")
	root, _, _ := strings.Cut(driver.Ref, ".")
	switch {
	case root == "":
	case strings.HasPrefix(path+".", driver.Ref+"."), strings.HasPrefix(driver.Ref, path+"."):
		at.Key("ref").Report(code.InvalidValue, "the driver refers to itself", "give it a name of its own")
	case !slices.Contains(names, root) && p.ParamsAt.Key("forwardPorts").Sound() && p.ParamsAt.Key("sshAccess").Sound():
		at.Key("ref").Report(code.InvalidValue, "there is no driver "+tree.Quote(root), tree.Suggest(root, names))
	}
	for name, child := range driver.Children {
		p.checkDriver(at.Key("children", name), path+"."+name, child, names)
	}
}
