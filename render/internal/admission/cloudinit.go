package admission

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render/internal/tree"
)

// MaxInlineCloudInit is the most user data, or network data, that a VM may hold.
const MaxInlineCloudInit = 2048

// userDataStarts are the first words of what some guest reads, in lower case.
var userDataStarts = []string{
	"#cloud-config", "#!", "#include", "#cloud-boothook", "#part-handler", "#upstart-job",
	"## template:", "content-type:",
	"\x1f",                                        // gzip
	"#ps1", "rem cmd", "<powershell>", "<script>", // cloudbase-init
	`{"`, "{\n", "{\r", "{ ", // Ignition
}

// userDataMarks may stand anywhere in a MIME message and in Talos's configuration.
var userDataMarks = []string{"mime-version:", "version: v1alpha1"}

// What to say where IsOneComment holds.
const (
	OneComment = "all its commands or settings are on its first line, which is a comment"
	KeepLines  = "start the block with | in place of >, which keeps its lines apart"
)

// IsOneComment says whether a script or a cloud-config has lost its line breaks.
func IsOneComment(at tree.At, text string) bool {
	first, rest, _ := strings.Cut(strings.TrimSpace(text), "\n")
	words, header := len(strings.Fields(first)), 1
	if strings.HasPrefix(first, "#!") {
		header = 2 // an interpreter may have an argument
	}
	return strings.HasPrefix(first, "#") && (rest == "" && words > 1 || at.Node().Folded() && words > header)
}

// UserData reports user data that cloud-init would not act on.
func UserData(at tree.At, text string) {
	if IsOneComment(at, text) {
		at.Report(finding.CloudInit, OneComment, KeepLines)
		return
	}
	lower := strings.ToLower(strings.TrimSpace(text))
	if lower == "" ||
		slices.ContainsFunc(userDataStarts, func(start string) bool { return strings.HasPrefix(lower, start) }) ||
		slices.ContainsFunc(userDataMarks, func(mark string) bool { return strings.Contains(lower, mark) }) {
		return
	}
	at.Report(finding.CloudInit, "cloud-init will ignore this, since its first line names no format",
		"make the very first line #cloud-config, or #!/bin/sh for a script")
}

func checkCloudInit(source *kubevirtv1.CloudInitNoCloudSource, at tree.At) {
	if source == nil {
		return
	}
	script, _ := base64.StdEncoding.DecodeString(source.UserDataBase64) // reported below
	UserData(at, source.UserData+string(script))
	sources := func(what, inline, encoded string, inSecret bool) int {
		decoded, err := base64.StdEncoding.DecodeString(encoded)
		n := count(inline != "", encoded != "", inSecret)
		switch {
		case err != nil:
			at.Report(finding.VMCloudInit, "the "+what+" is not valid base64", "encode it again, or write it as text")
		case n > 1:
			at.Report(finding.VMCloudInit, "the "+what+" has several sources", "keep one")
		case len(inline)+len(decoded) > MaxInlineCloudInit:
			at.Report(finding.VMCloudInit,
				fmt.Sprintf("the %s is over KubeVirt's limit of %d bytes", what, MaxInlineCloudInit),
				"put it in a Secret")
		}
		return n
	}
	if sources("user data", source.UserData, source.UserDataBase64, source.UserDataSecretRef != nil)+
		sources("network data", source.NetworkData, source.NetworkDataBase64, source.NetworkDataSecretRef != nil) == 0 {
		at.Report(finding.VMCloudInit, "a cloud-init volume needs user data or network data", "add some")
	}
}

func checkCredentials(spec *kubevirtv1.VirtualMachineInstanceSpec, list tree.At) {
	noCloud := slices.ContainsFunc(spec.Volumes, func(v kubevirtv1.Volume) bool { return v.CloudInitNoCloud != nil })
	configDrive := slices.ContainsFunc(spec.Volumes, func(v kubevirtv1.Volume) bool {
		return v.CloudInitConfigDrive != nil
	})
	for i, credential := range spec.AccessCredentials {
		at, key, password := list.Index(i), credential.SSHPublicKey, credential.UserPassword
		switch {
		case members(credential) != 1:
			at.Report(finding.VMCloudInit, "a credential needs exactly one of sshPublicKey and userPassword", "give one")
		case password != nil && (members(password.Source) != 1 || members(password.PropagationMethod) != 1),
			key != nil && (members(key.Source) != 1 || members(key.PropagationMethod) != 1):
			at.Report(finding.VMCloudInit, "a credential needs exactly one source and one propagation method",
				"give one of each")
		case key == nil:
		case key.PropagationMethod.NoCloud != nil && !noCloud, key.PropagationMethod.ConfigDrive != nil && !configDrive:
			at.Report(finding.VMCloudInit, "the propagation method needs a cloud-init volume of its kind",
				"add one, or use qemuGuestAgent")
		case key.PropagationMethod.QemuGuestAgent != nil && len(key.PropagationMethod.QemuGuestAgent.Users) == 0:
			at.Report(finding.VMCloudInit, "qemuGuestAgent needs users", "list the accounts that get the keys")
		}
	}
}
