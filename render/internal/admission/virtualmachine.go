package admission

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render/internal/tree"
)

var restrictedLabels = []string{
	"created-by", "nodeName", "schedulable", "migrationJobUID", "migrationTargetNodeName", "install-strategy",
}

// VirtualMachine checks a VM and the instances that it would start.
func VirtualMachine(vm *kubevirtv1.VirtualMachine, o Origin) {
	spec := &vm.Spec.Template.Spec
	for key := range vm.Spec.Template.ObjectMeta.Labels {
		if name, ok := strings.CutPrefix(key, "kubevirt.io/"); ok && slices.Contains(restrictedLabels, name) {
			o.Labels.Key(key).Report(finding.VMLabel, "KubeVirt sets this label itself", "remove it")
		}
	}
	checkSize(vm, o)
	checkFirmware(vm, o)
	checkHyperV(spec.Domain.Features, o.Domain.Key("features"))
	checkArchitecture(spec, o)
	checkHostDevices(&spec.Domain.Devices, o.Devices)
	checkDisks(spec, o)
	checkVolumes(spec, o)
	checkTemplates(vm, o)
	checkNetworks(spec, o)
	checkBootOrder(&spec.Domain.Devices, o)
	checkCredentials(spec, o.Spec.Key("accessCredentials"))
	checkProbe(spec.ReadinessProbe, spec, o.Spec.Key("readinessProbe"))
	checkProbe(spec.LivenessProbe, spec, o.Spec.Key("livenessProbe"))
	checkEviction(vm, o.Spec.Key("evictionStrategy"))
	placement(o.Spec, spec.NodeSelector, spec.Affinity, spec.Tolerations, spec.TopologySpreadConstraints)
}

// leastMemory is what KubeVirt's own smallest examples boot in.
var leastMemory = resource.MustParse("64M")

func checkSize(vm *kubevirtv1.VirtualMachine, o Origin) {
	domain := &vm.Spec.Template.Spec.Domain
	resources := domain.Resources
	requestsWithinLimits(o.Domain.Key("resources"), resources.Requests, resources.Limits)
	memory, limit := resources.Requests.Memory(), resources.Limits.Memory()
	guest := ptr.Deref(domain.Memory, kubevirtv1.Memory{}).Guest
	if vm.Spec.Instancetype != nil {
		cpu := domain.CPU
		if guest != nil || !memory.IsZero() || !limit.IsZero() || !resources.Requests.Cpu().IsZero() ||
			!resources.Limits.Cpu().IsZero() ||
			(cpu != nil && cpu.Cores+cpu.Sockets+cpu.Threads > 0) {
			o.Domain.Report(finding.VMSize, "an instancetype conflicts with CPU or memory in the VM",
				"set them in one place only")
		}
		return
	}
	if !memory.IsZero() && memory.Cmp(resource.MustParse("1M")) < 0 {
		o.Domain.Key("resources", "requests", "memory").Report(finding.VMSize, "KubeVirt needs at least 1M",
			"write a size with a unit, such as 4Gi")
	}
	if guest != nil && guest.Cmp(leastMemory) < 0 {
		o.Memory.Report(finding.SmallMemory, guest.String()+" is too little for an operating system to boot in",
			"write "+strconv.FormatInt(guest.Value()>>20, 10)+"Gi if that was meant")
	}
	if memory.IsZero() && guest != nil {
		memory = guest
		if !limit.IsZero() && guest.Cmp(*limit) > 0 {
			o.Domain.Key("resources", "limits", "memory").Report(finding.SmallMemory,
				"the limit is less than the guest's memory, so the VM is killed when it uses that",
				"raise or remove it")
		}
	}
	if domain.Memory != nil && domain.Memory.Hugepages != nil {
		checkHugepages(o.Domain.Key("memory", "hugepages", "pageSize"), domain.Memory.Hugepages.PageSize, memory)
	} else if memory.IsZero() && limit.IsZero() {
		o.Domain.Key("memory").Report(finding.VMSize, "a VM without memory syncs but cannot start",
			"set memory.guest or an instancetype")
	}
}

func checkHugepages(at tree.At, pageSize string, memory *resource.Quantity) {
	if !hugepageSize.MatchString(pageSize) {
		at.Report(finding.VMSize, tree.Quote(pageSize)+" is not a page size", "write 2Mi or 1Gi")
	} else if page := resource.MustParse(pageSize); memory.Value()%page.Value() != 0 {
		at.Report(finding.VMSize, "the memory, "+memory.String()+", is not a multiple of the page size",
			"round it to one")
	}
}

var hugepageSize = regexp.MustCompile(`^[1-9][0-9]{0,6}[KMG]i$`)

func checkHostDevices(devices *kubevirtv1.Devices, at tree.At) {
	names := unique{}
	check := func(at tree.At, name, deviceName string, claim *kubevirtv1.ClaimRequest) {
		names.add(at.Key("name"), "device", name)
		if count(deviceName != "", claim != nil) != 1 && at.Sound() {
			at.Report(finding.VMDevice, "a device needs either deviceName or a claim",
				"name the device plugin's resource, such as deviceName: nvidia.com/TU104GL_Tesla_T4")
		}
	}
	for i, gpu := range devices.GPUs {
		check(at.Key("gpus").Index(i), gpu.Name, gpu.DeviceName, gpu.ClaimRequest)
	}
	for i, device := range devices.HostDevices {
		check(at.Key("hostDevices").Index(i), device.Name, device.DeviceName, device.ClaimRequest)
	}
}

func checkProbe(probe *kubevirtv1.Probe, spec *kubevirtv1.VirtualMachineInstanceSpec, at tree.At) {
	if probe == nil || !at.Sound() {
		return
	}
	if members(probe.Handler) != 1 {
		at.Report(finding.VMProbe, "a probe needs exactly one of exec, guestAgentPing, httpGet and tcpSocket", "give one")
		return
	}
	var port intstr.IntOrString
	switch {
	case probe.HTTPGet != nil:
		at, port = at.Key("httpGet"), probe.HTTPGet.Port
	case probe.TCPSocket != nil:
		at, port = at.Key("tcpSocket"), probe.TCPSocket.Port
	default:
		return
	}
	if port.Type != intstr.Int || len(validation.IsValidPortNum(port.IntValue())) > 0 {
		at.Key("port").Report(finding.VMProbe, "the port is not a number from 1 to 65535",
			"write the guest's port, without quotes")
	}
	if !hasPodNetwork(spec) {
		at.Report(finding.VMProbe, "this probe needs the pod network", "use guestAgentPing or exec")
	}
}

func checkEviction(vm *kubevirtv1.VirtualMachine, at tree.At) {
	spec := &vm.Spec.Template.Spec
	if spec.EvictionStrategy == nil || *spec.EvictionStrategy != kubevirtv1.EvictionStrategyLiveMigrate {
		return
	}
	local := func(t kubevirtv1.DataVolumeTemplateSpec) bool {
		storage := t.Spec.Storage
		return storage != nil && len(storage.AccessModes) > 0 &&
			!slices.Contains(storage.AccessModes, corev1.ReadWriteMany)
	}
	devices := spec.Domain.Devices
	if slices.ContainsFunc(vm.Spec.DataVolumeTemplates, local) || len(devices.GPUs)+len(devices.HostDevices) > 0 {
		at.Report(finding.BlocksDrain,
			"a VM with a host device, or a disk that is not ReadWriteMany, cannot migrate and will block node drains",
			"use LiveMigrateIfPossible")
	}
}
