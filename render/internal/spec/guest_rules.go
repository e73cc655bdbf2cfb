package spec

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render/internal/admission"
	"github.com/jumpset/jumpset/render/internal/shape"
	"github.com/jumpset/jumpset/render/internal/tree"
)

const cloudConfigHeader = "#cloud-config"

func (p *Pool) resolveGuest() {
	guest, at := p.Params.Guest, p.ParamsAt
	source, drive := at.Key("cloudInitNoCloud"), at.Key("cloudInitConfigDrive")
	single := atMostOne(source, drive)
	p.CloudInit = guest.CloudInitNoCloud
	if guest.CloudInitConfigDrive != nil {
		source, p.CloudInit = drive, *guest.CloudInitConfigDrive
	}
	single = atMostOne(at.Key("cloudInit"), source.Key("secretRef")) && single
	single = atMostOne(source.Key("networkData"), source.Key("networkDataSecretRef")) && single
	for _, network := range p.Networks {
		if len(network.Value.IPAddresses) > 0 {
			// They become network data, in a format that a config drive does not take.
			for _, other := range []tree.At{drive, source.Key("networkData"), source.Key("networkDataSecretRef")} {
				single = single && atMostOne(other, network.At.Key("ipAddresses"))
			}
		}
	}
	if !single {
		p.CloudInit = CloudInitSource{} // or KubeVirt's rule would report it again
	}
	if guest.Hostname != "" && shape.CheckFormat(at.Key("hostname"), "label", p.lastReplica().Expand(guest.Hostname)) &&
		p.sameForAll(at.Key("hostname"), guest.Hostname) {
		at.Key("hostname").Report(finding.SharedHostname, "every replica would have this one host name",
			"put {index} in it")
	}
	p.UserData = guest.CloudInit
	config := readUserData(at.Key("cloudInit"), p.UserData)
	if data := p.First().Expand(p.CloudInit.NetworkData); drive.Given() {
		admission.ConfigDriveNetworkData(source.Key("networkData"), data)
	} else {
		admission.NetworkData(source.Key("networkData"), data)
	}
	if single && p.CloudInit == (CloudInitSource{}) && p.UserData+guest.SSH.User == "" && !guest.SSH.HasKeys() {
		p.unused(drive, drive, "without cloudInit, a secretRef or network data")
	}

	user := at.Key("ssh", "user")
	switch ssh := guest.SSH; {
	case ssh.ByAgent() && ssh.User == "":
		user.Report(finding.MissingField, "the guest agent needs the account to install keys for", "add it")
	case ssh.ByAgent() && !ssh.HasKeys():
		at.Key("ssh").Report(finding.MissingField, "there are no keys for the guest agent to install",
			"add authorizedKeys or secretName")
	case ssh.ByAgent():
	// There the user is only the name to log in with.
	case ssh.User != "" && ssh.KeyPerLease && !p.canAdd(config, "user") && hasDefaultUser(config):
	case ssh.User != "" && (!ssh.KeyPerLease || hasDefaultUser(config)):
		p.addUser(user, config)
	case ssh.HasKeys() && !hasDefaultUser(config):
		at.Key("cloudInit").Report(finding.KeysUnused,
			"cloud-init gives the pool's SSH keys to the default user, and users leaves that one out",
			"add default to users, or put the keys in ssh_authorized_keys of a user there")
	}
	if guest.SSH.KeyPerLease {
		p.resolveLeaseKey(at.Key("ssh", "keyPerLease"), config)
	}
}

// hasDefaultUser is true also for user data that is no cloud-config.
func hasDefaultUser(config *tree.Node) bool {
	has := config.Get("users") == nil || config.Get("user") != nil
	config.Get("users").Walk(func(n *tree.Node) {
		has = has || n.Key == "default" || slices.Contains(strings.Fields(strings.ReplaceAll(n.Text, ",", " ")), "default")
	})
	return has
}

// readUserData checks user data, of which a VM may only name a Secret. It returns that parsed if it
// is a cloud-config, which the guest would skip in silence if it were not YAML.
func readUserData(at tree.At, text string) *tree.Node {
	admission.UserData(at, text)
	header, _, _ := strings.Cut(text, "\n")
	if strings.TrimSpace(header) != cloudConfigHeader {
		return nil
	}
	documents, err := tree.Parse([]byte(text))
	if err != nil {
		at.Report(finding.CloudInit,
			"cloud-init will ignore this, since it is not valid YAML near its line "+strconv.Itoa(max(err.Line, 1)),
			"correct the indentation or the quoting")
		return nil
	}
	if len(documents) == 0 {
		return &tree.Node{Kind: tree.Map}
	}
	config, _ := tree.Embedded(documents[0], nil)
	if config != nil && config.Kind != tree.Map && config.Kind != tree.Null {
		at.Report(finding.CloudInit,
			"cloud-init will ignore this, since it is "+config.Kind.String()+" and not a map",
			"write key: value pairs, with a space after each colon")
	}
	return config
}

// extended is the user data with a line appended, so that the user's own text stays as it is.
func (p *Pool) extended(line string) string {
	return strings.TrimSuffix(cmp.Or(p.UserData, cloudConfigHeader), "\n") + "\n" + line + "\n"
}

// canAdd says that the user data is absent, or a cloud-config that can take a key which it lacks.
func (p *Pool) canAdd(config *tree.Node, key string) bool {
	documents, err := tree.Parse([]byte(p.extended(key + ": x")))
	return p.CloudInit.SecretRef == nil && (config != nil || p.UserData == "") && config.Get(key) == nil &&
		err == nil && len(documents) == 1
}

// addUser renames the image's default user, who is the one to get KubeVirt's keys.
func (p *Pool) addUser(at tree.At, config *tree.Node) {
	const remedy = "name the user in the user data, or set ssh.propagationMethod: qemuGuestAgent"
	switch {
	case p.CloudInit.SecretRef != nil:
		at.Report(finding.Conflict, "jumpset cannot add a user to user data that is in a Secret", remedy)
	case config.Get("user") != nil || config.Get("users") != nil && !p.Params.SSH.KeyPerLease:
		at.Report(finding.Conflict, "cloudInit sets user or users too", remedy)
	case !p.canAdd(config, "user"):
		at.Report(finding.Conflict, "jumpset can add a user only to a #cloud-config that is one block-style YAML map",
			remedy)
	default:
		p.UserData = p.extended("user: " + strconv.Quote(p.Params.SSH.User))
	}
}
