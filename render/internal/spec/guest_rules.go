package spec

import (
	"strconv"
	"strings"

	"github.com/jumpset/jumpset/render/internal/shape"
	"github.com/jumpset/jumpset/render/internal/tree"
)

const cloudConfigHeader = "#cloud-config"

func (p *Pool) resolveGuest() {
	guest, at := p.Params.Guest, p.ParamsAt
	noCloud := at.Key("cloudInitNoCloud")
	single := atMostOne(at.Key("cloudInit"), noCloud.Key("secretRef"))
	single = atMostOne(noCloud.Key("networkData"), noCloud.Key("networkDataSecretRef")) && single
	for _, network := range p.Networks {
		if len(network.Value.IPAddresses) > 0 {
			addresses := network.At.Key("ipAddresses")
			single = atMostOne(noCloud.Key("networkData"), addresses) && atMostOne(noCloud.Key("networkDataSecretRef"), addresses) && single
		}
	}
	if !single {
		p.Params.CloudInitNoCloud = NoCloud{} // or KubeVirt's rule would report it again
	}
	if guest.Hostname != "" && shape.CheckFormat(at.Key("hostname"), "label", p.lastReplica().Expand(guest.Hostname)) && p.sameForAll(guest.Hostname) {
		at.Key("hostname").Warn("every replica would have this one host name", "put {index} in it")
	}
	p.UserData = guest.CloudInit
	config := p.cloudConfig()

	user := at.Key("ssh", "user")
	switch ssh := guest.SSH; {
	case ssh.ByAgent() && ssh.User == "":
		user.Error("the guest agent needs the account to install keys for", "add it")
	case ssh.ByAgent() && !ssh.HasKeys():
		at.Key("ssh").Error("there are no keys for the guest agent to install", "add authorizedKeys or secretName")
	case ssh.ByAgent():
	case ssh.User != "":
		p.addUser(user, config)
	}
}

// cloudConfig parses user data that is a cloud-config, which the guest would
// skip in silence if it were not YAML.
func (p *Pool) cloudConfig() *tree.Node {
	header, _, _ := strings.Cut(p.UserData, "\n")
	if strings.TrimSpace(header) != cloudConfigHeader {
		return nil
	}
	documents, err := tree.Parse([]byte(p.UserData))
	if err != nil {
		p.ParamsAt.Key("cloudInit").Warn("cloud-init will ignore this, since it is not valid YAML near its line "+strconv.Itoa(max(err.Line, 1)), "correct the indentation or the quoting")
		return nil
	}
	if len(documents) == 0 {
		return &tree.Node{Kind: tree.Map}
	}
	return (&tree.Reader{Log: &tree.Log{}}).Read("", documents[0], false)
}

// addUser renames the image's default user, who is the one to get KubeVirt's
// keys. It appends a line, so that the user's own text stays as it is.
func (p *Pool) addUser(at tree.At, config *tree.Node) {
	const remedy = "name the user in the user data, or set ssh.propagationMethod: qemuGuestAgent"
	if p.UserData == "" {
		p.UserData, config = cloudConfigHeader, &tree.Node{Kind: tree.Map}
	}
	extended := strings.TrimSuffix(p.UserData, "\n") + "\nuser: " + strconv.Quote(p.Params.SSH.User) + "\n"
	documents, err := tree.Parse([]byte(extended))
	switch {
	case p.Params.CloudInitNoCloud.SecretRef != nil:
		at.Error("jumpset cannot add a user to user data that is in a Secret", remedy)
	case config == nil || err != nil || len(documents) != 1:
		at.Error("jumpset can add a user only to a #cloud-config that is one block-style YAML map", remedy)
	case config.Get("user") != nil || config.Get("users") != nil:
		at.Error("cloudInit sets user or users too", remedy)
	default:
		p.UserData = extended
	}
}
