package target

import (
	"slices"
	"strings"

	"github.com/jumpset/jumpset/internal/canonical"
	"github.com/jumpset/jumpset/render/internal/spec"
)

// netplan is version 2 of cloud-init's network data.
type netplan struct {
	Version   int                 `json:"version"`
	Ethernets map[string]ethernet `json:"ethernets"`
}

type ethernet struct {
	Match struct {
		MACAddress string `json:"macaddress"`
	} `json:"match"`
	DHCP4       bool     `json:"dhcp4,omitempty"`
	Addresses   []string `json:"addresses,omitempty"`
	Routes      []route  `json:"routes,omitempty"`
	Nameservers struct {
		Addresses []string `json:"addresses"`
	} `json:"nameservers,omitzero"`
}

type route struct {
	To     string `json:"to"`
	Via    string `json:"via"`
	Metric int    `json:"metric"`
}

// staticRouteMetric loses to DHCP's 100, so that answers to a Service's clients
// leave by the pod network.
const staticRouteMetric = 200

// networkData is the user's own, or else what gives a replica its static
// addresses. It replaces the image's default, so it must cover every card.
func (b *Builder) networkData(replica spec.Replica) string {
	static := func(n spec.Placed[spec.Network]) bool { return replica.Index < len(n.Value.IPAddresses) }
	if !slices.ContainsFunc(b.pool.Networks, static) {
		return replica.Expand(b.pool.CloudInit.NetworkData)
	}
	plan := netplan{Version: 2, Ethernets: map[string]ethernet{}}
	for i, placed := range b.pool.Networks {
		network, card := placed.Value, ethernet{DHCP4: !static(placed)}
		card.Match.MACAddress = b.mac(replica, network)
		if static(placed) {
			card.Addresses = network.IPAddresses[replica.Index : replica.Index+1]
			card.Nameservers.Addresses = network.Nameservers
			card.Routes = defaultRoute(network.Gateway, staticRouteMetric+i)
		}
		plan.Ethernets[network.Name] = card
	}
	return string(canonical.YAML(canonical.Object(plan)))
}

func defaultRoute(gateway string, metric int) []route {
	switch {
	case gateway == "":
		return nil
	case strings.Contains(gateway, ":"):
		return []route{{To: "::/0", Via: gateway, Metric: metric}}
	default:
		return []route{{To: "0.0.0.0/0", Via: gateway, Metric: metric}}
	}
}
