package shape

import (
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"
)

// upstreamEnums are the values that servers accept for upstream's string types.
var upstreamEnums = map[reflect.Type][]string{
	reflect.TypeFor[corev1.IPFamilyPolicy]():                words("SingleStack PreferDualStack RequireDualStack"),
	reflect.TypeFor[corev1.NodeInclusionPolicy]():           words("Honor Ignore"),
	reflect.TypeFor[corev1.NodeSelectorOperator]():          words("In NotIn Exists DoesNotExist Gt Lt"),
	reflect.TypeFor[corev1.DNSPolicy]():                     words("ClusterFirst ClusterFirstWithHostNet Default None"),
	reflect.TypeFor[corev1.PersistentVolumeAccessMode]():    words("ReadWriteOnce ReadOnlyMany ReadWriteMany ReadWriteOncePod"),
	reflect.TypeFor[corev1.PersistentVolumeMode]():          words("Block Filesystem"),
	reflect.TypeFor[corev1.Protocol]():                      words("TCP UDP SCTP"),
	reflect.TypeFor[corev1.PullPolicy]():                    words("Always IfNotPresent Never"),
	reflect.TypeFor[corev1.ServiceAffinity]():               words("ClientIP None"),
	reflect.TypeFor[corev1.ServiceExternalTrafficPolicy]():  words("Cluster Local"),
	reflect.TypeFor[corev1.ServiceType]():                   words("ClusterIP NodePort LoadBalancer"),
	reflect.TypeFor[corev1.TaintEffect]():                   words("NoSchedule PreferNoSchedule NoExecute"),
	reflect.TypeFor[corev1.TolerationOperator]():            words("Equal Exists"),
	reflect.TypeFor[corev1.UnsatisfiableConstraintAction](): words("DoNotSchedule ScheduleAnyway"),
	reflect.TypeFor[corev1.URIScheme]():                     words("HTTP HTTPS"),
	reflect.TypeFor[metav1.LabelSelectorOperator]():         words("In NotIn Exists DoesNotExist"),

	reflect.TypeFor[cdiv1.DataVolumeContentType](): words("kubevirt archive"),
	reflect.TypeFor[cdiv1.RegistryPullMethod]():    words("pod node"),

	reflect.TypeFor[kubevirtv1.DiskBus]():          words("virtio sata scsi usb"),
	reflect.TypeFor[kubevirtv1.DriverCache]():      words("none writethrough writeback"),
	reflect.TypeFor[kubevirtv1.DriverIO]():         words("native threads"),
	reflect.TypeFor[kubevirtv1.EvictionStrategy](): words("None LiveMigrate LiveMigrateIfPossible External"),
	reflect.TypeFor[kubevirtv1.HPETTickPolicy]():   words("delay catchup merge discard"),
	reflect.TypeFor[kubevirtv1.InputBus]():         words("usb virtio"),
	reflect.TypeFor[kubevirtv1.InputType]():        words("tablet"),
	reflect.TypeFor[kubevirtv1.IOThreadsPolicy]():  words("shared auto supplementalPool"),
	reflect.TypeFor[kubevirtv1.PITTickPolicy]():    words("delay catchup discard"),
	reflect.TypeFor[kubevirtv1.RTCTickPolicy]():    words("delay catchup"),
}

const (
	optional   = `required:"false"`
	objectName = `format:"name"`
	needsName  = `required:"true" format:"name"`
	portNumber = `min:"1" max:"65535"`
	weight     = `min:"1" max:"100"`
	notBelow0  = `min:"0"`
)

type tags = map[string]reflect.StructTag

// upstreamTags are struct tags for upstream's types, which keep such rules in
// comments and webhooks.
var upstreamTags = map[reflect.Type]tags{
	reflect.TypeFor[rbacv1.RoleRef]():                  {"apiGroup": optional},
	reflect.TypeFor[corev1.Container]():                {"name": `format:"label"`, "image": `required:"true" format:"image"`},
	reflect.TypeFor[corev1.GRPCAction]():               {"service": optional},
	reflect.TypeFor[corev1.HTTPHeader]():               {"value": optional},
	reflect.TypeFor[corev1.LocalObjectReference]():     {"name": needsName},
	reflect.TypeFor[corev1.NodeSelectorRequirement]():  {"key": `format:"qualifiedName"`},
	reflect.TypeFor[corev1.PodAffinityTerm]():          {"topologyKey": `format:"qualifiedName"`},
	reflect.TypeFor[corev1.PreferredSchedulingTerm]():  {"weight": weight},
	reflect.TypeFor[corev1.ServicePort]():              {"port": portNumber},
	reflect.TypeFor[corev1.ServiceSpec]():              {"loadBalancerSourceRanges": `format:"cidr"`, "externalIPs": `format:"ip"`},
	reflect.TypeFor[corev1.Toleration]():               {"key": `format:"qualifiedName"`, "value": `format:"labelValue"`},
	reflect.TypeFor[corev1.TopologySpreadConstraint](): {"maxSkew": `min:"1"`, "minDomains": `min:"1"`, "topologyKey": `format:"qualifiedName"`},
	reflect.TypeFor[corev1.WeightedPodAffinityTerm]():  {"weight": weight},

	reflect.TypeFor[cdiv1.DataVolumeSourceGCS](): {"url": `format:"url"`, "secretRef": objectName},
	reflect.TypeFor[cdiv1.DataVolumeSourceHTTP](): {
		"url": `format:"url"`, "secretRef": objectName, "certConfigMap": objectName,
		"extraHeaders": `format:"header"`, "secretExtraHeaders": objectName, "checksum": `format:"checksum"`,
	},
	reflect.TypeFor[cdiv1.DataVolumeSourceRef]():      {"kind": `enum:"DataSource" default:"DataSource" required:"false"`, "name": objectName, "namespace": `format:"label"`},
	reflect.TypeFor[cdiv1.DataVolumeSourceRegistry](): {"url": `format:"registryURL"`, "secretRef": objectName, "certConfigMap": objectName},
	reflect.TypeFor[cdiv1.DataVolumeSourceS3]():       {"url": `format:"url"`, "secretRef": objectName, "certConfigMap": objectName},

	reflect.TypeFor[kubevirtv1.ContainerDiskSource](): {"image": `format:"image"`, "imagePullSecret": objectName, "path": `format:"path"`},
	reflect.TypeFor[kubevirtv1.CPUFeature]():          {"policy": `enum:"force,require,optional,disable,forbid"`},
	reflect.TypeFor[kubevirtv1.EmptyDiskSource]():     {"capacity": `format:"size"`},
	reflect.TypeFor[kubevirtv1.Machine]():             {"type": optional},
	reflect.TypeFor[kubevirtv1.Disk]():                {"name": `format:"label"`, "serial": `format:"serial"`, "bootOrder": `min:"1"`},
	reflect.TypeFor[kubevirtv1.FeatureSpinlocks]():    {"spinlocks": `min:"4096"`},
	reflect.TypeFor[kubevirtv1.GPU]():                 {"deviceName": `format:"qualifiedName"`},
	reflect.TypeFor[kubevirtv1.HostDevice]():          {"deviceName": `format:"qualifiedName"`},
	reflect.TypeFor[kubevirtv1.Interface](): {
		"name": `format:"interface"`, "macAddress": `format:"mac"`, "bootOrder": `min:"1"`,
		"model": `enum:"e1000,e1000e,igb,ne2k_pci,pcnet,rtl8139,virtio"`,
	},
	reflect.TypeFor[kubevirtv1.Memory]():        {"guest": `format:"size"`},
	reflect.TypeFor[kubevirtv1.MultusNetwork](): {"networkName": `format:"network"`},
	reflect.TypeFor[kubevirtv1.Port]():          {"name": `format:"portName"`, "port": portNumber, "protocol": `enum:"TCP,UDP"`},
	reflect.TypeFor[kubevirtv1.Probe](): {
		"initialDelaySeconds": notBelow0, "timeoutSeconds": notBelow0, "periodSeconds": notBelow0,
		"successThreshold": notBelow0, "failureThreshold": notBelow0,
	},
	reflect.TypeFor[kubevirtv1.VirtualMachineInstanceSpec](): {
		"hostname": `format:"label"`, "subdomain": objectName, "architecture": `enum:"amd64,arm64,s390x"`,
		"terminationGracePeriodSeconds": notBelow0,
	},
}

func words(text string) []string { return strings.Fields(text) }
