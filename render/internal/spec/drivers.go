package spec

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/render/internal/tree"
)

// OwnDriver starts the type of each of jumpset's own drivers.
const OwnDriver = "jumpset_drivers.exporter."

// The drivers that act on the VM.
const (
	PowerDriver   = OwnDriver + "Power"
	ConsoleDriver = OwnDriver + "Console"
	StorageDriver = OwnDriver + "Storage"
)

// MachineDrivers are the types of the drivers that every exporter gets, by name.
var MachineDrivers = map[string]string{"power": PowerDriver, "console": ConsoleDriver, "storage": StorageDriver}

// EvidenceDrivers are those that every exporter gets too, unless a port or a driver has the name.
var EvidenceDrivers = map[string]string{
	"bootlog": OwnDriver + "BootLog", "screenshot": OwnDriver + "Screenshot", "vnc": OwnDriver + "vnc",
}

// guideDriver starts the types that Jumpstarter's KubeVirt guide has for the same drivers.
const guideDriver = "jumpstarter_driver_kubevirt.driver.Kubevirt"

// MachineDriver returns jumpset's driver for a type that acts on the VM, or else "".
func MachineDriver(driverType string) string {
	own := strings.Replace(driverType, guideDriver, OwnDriver, 1)
	if slices.Contains([]string{PowerDriver, ConsoleDriver, StorageDriver}, own) {
		return own
	}
	return ""
}

// IsWholeMachine says whether a type stands for all the MachineDrivers, as its children.
func IsWholeMachine(driverType string) bool { return driverType == guideDriver }

// upstreamDrivers are the packages jumpstarter_driver_NAME of Jumpstarter's source.
var upstreamDrivers = strings.Fields(`
	adb androidemulator ble bt_peer can composite corellium cuttlefish doip dut_network dutlink energenie esp32
	flashers gpiod http http_power iscsi mitmproxy network noyito_relay obd opendal pi_pico power probe_rs
	pyserial qemu renode ridesx sdwire shell snmp someip ssh ssh_mitm ssh_mount stlink_msd tasmota tftp tmt uboot
	uds uds_can uds_doip ustreamer vnc xcp yepkit`)

// checkInstalled reports a driver that the exporter image lacks, or may. Of an image
// that is the pool's own, it doubts only a package that claims to be Jumpstarter's.
func (p *Pool) checkInstalled(at tree.At, driverType, otherwise string) {
	module, _, _ := strings.Cut(driverType, ".")
	name, claims := strings.CutPrefix(module, "jumpstarter_driver_")
	switch {
	case driverType == "", strings.HasPrefix(driverType, OwnDriver), claims && slices.Contains(upstreamDrivers, name):
	case p.ExporterImage.Image == jumpstarter.ExporterImage:
		at.Report(finding.DriverMissing,
			"the default exporter image has no "+module+", and an exporter that lacks a driver does not start",
			"name an image that has it in spec.images.exporter, or "+otherwise)
	case claims:
		at.Report(finding.UnknownDriver,
			"Jumpstarter has no "+module+", and an exporter that lacks a driver does not start",
			"add it to the exporter image, or "+otherwise)
	}
}

func (p *Pool) checkDrivers() {
	drivers, list := p.Set.Template.Spec.Drivers, p.SetAt.Key("spec", "template", "spec", "drivers")
	names := slices.Concat(slices.Sorted(maps.Keys(MachineDrivers)), slices.Sorted(maps.Keys(EvidenceDrivers)))
	for _, port := range p.Ports {
		names = append(names, port.Name)
	}
	own := map[string]bool{}
	for i, driver := range drivers {
		if own[driver.Name] && driver.Name != "" {
			list.Index(i).Key("name").Report(finding.Duplicate, "another driver is named "+tree.Quote(driver.Name),
				"give each its own name")
		}
		own[driver.Name] = true
		names = append(names, driver.Name)
	}
	for i, driver := range drivers {
		p.checkDriver(list.Index(i), driver.Name, driver.Instance, names)
	}
	p.resolveHooks(names)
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
		config.Reject(finding.InvalidValue, "expected a map, found "+config.Node().Kind.String(),
			"write the driver's arguments as key: value pairs")
	}
	for _, key := range []string{"description", "methods_description", "children"} {
		if twice := at.Key("config", key); twice.Node() != nil {
			twice.Reject(finding.Reserved, "Jumpstarter passes this argument itself, so the exporter would not start",
				"remove it; description and children go beside type")
		}
	}
	if driver.Type == "" || IsWholeMachine(driver.Type) {
		p.unused(at.Key("description"), at, "on a ref, or a driver that is only its children")
	}
	if MachineDriver(driver.Type) != "" || IsWholeMachine(driver.Type) {
		checkMachineConfig(at.Key("config"), driver.Config)
	} else {
		p.checkInstalled(at.Key("type"), driver.Type, "check its spelling")
	}
	root, _, _ := strings.Cut(driver.Ref, ".")
	switch {
	case root == "":
	case strings.HasPrefix(path+".", driver.Ref+"."), strings.HasPrefix(driver.Ref, path+"."):
		at.Key("ref").Report(finding.InvalidValue, "the driver refers to itself", "give it a name of its own")
	case !slices.Contains(names, root) && p.ParamsAt.Key("forwardPorts").Sound() && p.ParamsAt.Key("sshAccess").Sound():
		at.Key("ref").Report(finding.InvalidValue, "there is no driver "+tree.Quote(root), tree.Suggest(root, names))
	}
	for name, child := range driver.Children {
		p.checkDriver(at.Key("children", name), path+"."+name, child, names)
	}
}

func checkMachineConfig(at tree.At, config json.RawMessage) {
	var given map[string]json.RawMessage
	_ = json.Unmarshal(config, &given) // absent, or else reported as no map
	for key, value := range given {
		if !slices.Contains([]string{"kubeconfig", "namespace", "vm_name"}, key) {
			at.Key(key).Report(finding.NoEffect,
				"has no effect on jumpset's power, console and storage drivers", "remove it")
		} else if json.Unmarshal(value, new(string)) != nil {
			at.Key(key).Report(finding.InvalidValue, "expected text", "put it in quotes")
		}
	}
}

func (p *Pool) noteUnpublishedImage() {
	image := p.ExporterImage.Image
	for _, owner := range []tree.At{p.SetAt, p.ClassAt} {
		at := owner.Key("spec", "images", "exporter", "image")
		if at.Node().Value() == image && strings.HasPrefix(image, jumpstarter.GuideImage) {
			at.Report(finding.Unpublished,
				"Jumpstarter does not publish this image, so no exporter starts unless you have built it",
				"remove it: jumpset's drivers run in the default image")
		}
	}
}
