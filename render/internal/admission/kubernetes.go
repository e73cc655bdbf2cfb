package admission

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render/internal/shape"
	"github.com/jumpset/jumpset/render/internal/tree"
)

// Pod checks a pod template.
func Pod(spec *corev1.PodSpec, at tree.At) {
	placement(at, spec.NodeSelector, spec.Affinity, spec.Tolerations, spec.TopologySpreadConstraints)
	volumes, containers := unique{}, unique{}
	for i, volume := range spec.Volumes {
		volumes.add(at.Key("volumes").Index(i).Key("name"), "volume", volume.Name)
	}
	check := func(key string, list []corev1.Container) {
		for i, container := range list {
			at := at.Key(key).Index(i)
			containers.add(at.Key("name"), "container", container.Name)
			ContainerResources(at.Key("resources"), container.Resources)
			for j, mount := range container.VolumeMounts {
				if !volumes[mount.Name] {
					at.Key("volumeMounts").Index(j).Report(finding.Pod, "no volume is named "+tree.Quote(mount.Name),
						"add one")
				}
			}
		}
	}
	check("initContainers", spec.InitContainers)
	check("containers", spec.Containers)
}

// ContainerResources checks a container's requests and limits.
func ContainerResources(at tree.At, resources corev1.ResourceRequirements) {
	requestsWithinLimits(at, resources.Requests, resources.Limits)
	for key, list := range map[string]corev1.ResourceList{"requests": resources.Requests, "limits": resources.Limits} {
		for name, quantity := range list {
			at := at.Key(key, string(name))
			limit, limited := resources.Limits[name]
			switch {
			case name == corev1.ResourceCPU:
			case name == corev1.ResourceMemory || name == corev1.ResourceEphemeralStorage:
				if !quantity.IsZero() {
					shape.CheckSize(at, quantity)
				}
			case !strings.Contains(string(name), "/") &&
				!strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix):
				at.Report(finding.Pod, "unknown resource",
					tree.Suggest(string(name), []string{"cpu", "memory", "ephemeral-storage"}))
			case !limited || limit.Cmp(quantity) != 0 || quantity.MilliValue()%1000 != 0:
				at.Report(finding.Pod, "this resource cannot be shared or overcommitted",
					"give a whole number as its limit, and no other request")
			}
		}
	}
}

func requestsWithinLimits(at tree.At, requests, limits corev1.ResourceList) {
	for name, request := range requests {
		if limit, ok := limits[name]; ok && request.Cmp(limit) > 0 {
			at.Key("requests", string(name)).Report(finding.Pod,
				"the request is more than the limit of "+limit.String(),
				"lower it, or raise the limit")
		}
	}
}

// Service checks the spec of a Service.
func Service(spec *corev1.ServiceSpec, at tree.At) {
	balanced := spec.Type == corev1.ServiceTypeLoadBalancer
	needs := func(key string, given, met bool, what string) {
		if given && !met {
			at.Key(key).Report(finding.Service, "Kubernetes refuses this on a "+string(spec.Type)+" Service",
				"remove it, or use type "+what)
		}
	}
	needs("loadBalancerSourceRanges", len(spec.LoadBalancerSourceRanges) > 0, balanced, "LoadBalancer")
	needs("loadBalancerClass", spec.LoadBalancerClass != nil, balanced, "LoadBalancer")
	needs("allocateLoadBalancerNodePorts", spec.AllocateLoadBalancerNodePorts != nil, balanced, "LoadBalancer")
	external := spec.Type != corev1.ServiceTypeClusterIP
	needs("externalTrafficPolicy", spec.ExternalTrafficPolicy != "", external || len(spec.ExternalIPs) > 0,
		"NodePort or LoadBalancer")
	names := unique{}
	for i, port := range spec.Ports {
		names.add(at.Key("ports").Index(i).Key("name"), "port", port.Name)
		needs("ports", port.NodePort != 0, external, "NodePort or LoadBalancer")
	}
}
