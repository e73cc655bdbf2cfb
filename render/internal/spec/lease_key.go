package spec

import (
	"cmp"
	"slices"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render/internal/tree"
)

// SSHDriver logs in with the lease's key.
const SSHDriver = OwnDriver + "Ssh"

// resolveLeaseKey gives the port ssh its driver, and works out whom that logs in as.
func (p *Pool) resolveLeaseKey(at tree.At, config *tree.Node) {
	switch i := slices.IndexFunc(p.Ports, func(port NamedPort) bool { return port.Name == "ssh" }); {
	case i < 0 && p.ParamsAt.Sound():
		at.Report(finding.MissingField, "the pool forwards no port named ssh", "add sshAccess: Tunnel")
	case i < 0:
	case p.Ports[i].Driver != portDrivers["TcpNetwork"]:
		at.Report(finding.Conflict, "the pool has a driver of its own for ssh, which would not get the key",
			"remove that driver, or give it another name")
	default:
		p.Ports[i].Driver = SSHDriver
	}
	if p.Set.RecycleStrategy == contract.InPlaceReuse {
		at.Report(finding.Overruled, "under InPlaceReuse a VM keeps its key until it is reset, so leases would share it",
			"use ExitAndReplace, or accept this finding")
	}
	named := config.Get("user")
	p.Login = cmp.Or(p.Params.SSH.User, named.Value("name"), named.Value())
	switch {
	case p.Login != "" || p.Params.SSH.ByAgent():
	case p.canAdd(config, "disable_root"):
		// cloud-init gives root the keys too. Only the image knows its default user's name.
		p.Login, p.UserData = "root", p.extended("disable_root: false")
	default:
		p.ParamsAt.Key("ssh", "user").Report(finding.MissingField,
			"j ssh needs the account to log in as, and jumpset cannot add to this user data",
			"name the image's default user, such as fedora")
	}
}
