package spec

import (
	"fmt"
	"net/netip"

	corev1 "k8s.io/api/core/v1"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render/internal/tree"
)

// checkClients has the rules for who may reach the guests. A slip there opens them in silence.
func (p *Pool) checkClients(at tree.At) {
	service := p.Params.Service
	ranges := at.Key("loadBalancerSourceRanges")
	checkNetworks(at.Key("allowFrom"), service.AllowFrom)
	checkNetworks(ranges, service.LoadBalancerSourceRanges)
	balanced := p.ServiceType == corev1.ServiceTypeLoadBalancer && len(p.Ports) > 0
	if balanced && len(service.LoadBalancerSourceRanges) > 0 && at.Key("allowFrom").Node() == nil {
		ranges.Report(finding.OpenNodePort,
			"Kubernetes also gives each of these Services a node port, which lets everyone in",
			"list the same networks in service.allowFrom, which closes the guests themselves")
	}
	if p.HasServices() && p.ServiceType == corev1.ServiceTypeNodePort && len(service.AllowFrom) > 0 {
		at.Key("allowFrom").Report(finding.OpenNodePort,
			"a node port hides its client behind an address of the cluster's own, so this list would either lock the exporters out or let everyone in",
			"use Tunnel, which lets in only the lease holder, or a LoadBalancer")
	}
}

func checkNetworks(list tree.At, networks []string) {
	if list.Node().Blank() || list.Given() && list.Sound() && len(networks) == 0 {
		list.Report(finding.InvalidValue, "an empty list could mean everyone or nobody",
			"list the exporters' networks, or remove it")
	}
	for i, text := range networks {
		if prefix, err := netip.ParsePrefix(text); err == nil && prefix != prefix.Masked() {
			host := netip.PrefixFrom(prefix.Addr(), prefix.Addr().BitLen())
			list.Index(i).Report(finding.InvalidValue, text+" is the address of a host with the length of a network",
				fmt.Sprintf("write %s for the host, or %s for the whole network", host, prefix.Masked()))
		}
	}
}
