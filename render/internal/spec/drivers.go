package spec

import (
	"maps"
	"slices"
	"strings"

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

func (p *Pool) checkDrivers() {
	drivers, list := p.Set.Template.Spec.Drivers, p.SetAt.Key("spec", "template", "spec", "drivers")
	names := slices.Sorted(maps.Keys(MachineDrivers))
	for _, port := range p.Ports {
		names = append(names, port.Name)
	}
	own := map[string]bool{}
	for i, driver := range drivers {
		if own[driver.Name] && driver.Name != "" {
			list.Index(i).Key("name").Error("another driver is named "+tree.Quote(driver.Name), "give each its own name")
		}
		own[driver.Name] = true
		names = append(names, driver.Name)
	}
	for i, driver := range drivers {
		at := list.Index(i)
		exactlyOne(at, "type", "ref")
		atMostOne(at.Key("ref"), at.Key("config"))
		if config := at.Key("config"); config.Given() && config.Node().Kind != tree.Map {
			config.Reject("expected a map, found "+config.Node().Kind.String(), "write the driver's arguments as key: value pairs")
		}
		root, _, _ := strings.Cut(driver.Ref, ".")
		switch {
		case root == "":
		case root == driver.Name:
			at.Key("ref").Error("the driver refers to itself", "give it a name of its own")
		case !slices.Contains(names, root) && p.ParamsAt.Key("forwardPorts").Sound() && p.ParamsAt.Key("sshAccess").Sound():
			at.Key("ref").Error("there is no driver "+tree.Quote(root), tree.Suggest(root, names))
		}
	}
}
