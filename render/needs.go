package render

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/jumpset/jumpset/internal/contract"
)

const (
	instanceField = "spec.template.spec."
	templateField = "spec.dataVolumeTemplates.#."
)

// recentFields are gjson paths, from a comparison of upstream's CRDs at each release.
var recentFields = []contract.Need{
	{Kind: "DataVolume", Field: "spec.source.http.checksum", Since: "CDI 1.65"},
	{Kind: "DataVolume", Field: "spec.source.http.insecureSkipVerify", Since: "CDI 1.66"},
	{Kind: "DataVolume", Field: "spec.source.registry.platform", Since: "CDI 1.63"},
	{Kind: "VirtualMachine", Field: templateField + "spec.source.http.checksum"},
	{Kind: "VirtualMachine", Field: templateField + "spec.source.http.insecureSkipVerify"},
	{Kind: "VirtualMachine", Field: templateField + "spec.source.registry.platform", Since: "KubeVirt 1.7"},
	{Kind: "VirtualMachine", Field: instanceField + "domain.features.hyperv.tlbflush.direct", Since: "KubeVirt 1.8"},
	{Kind: "VirtualMachine", Field: instanceField + "domain.features.hyperv.tlbflush.extended", Since: "KubeVirt 1.8"},
	{Kind: "VirtualMachine", Field: instanceField + "domain.devices.video", Since: "KubeVirt 1.6"},
	{Kind: "VirtualMachine", Field: instanceField + "domain.devices.panicDevices", Since: "KubeVirt 1.6"},
	{Kind: "VirtualMachine", Field: instanceField + "domain.devices.gpus.#.claimName", Since: "KubeVirt 1.6"},
	{Kind: "VirtualMachine", Field: instanceField + "domain.devices.hostDevices.#.claimName", Since: "KubeVirt 1.6"},
	{Kind: "VirtualMachine", Field: instanceField + "domain.firmware.acpi.msdmNameRef", Since: "KubeVirt 1.6"},
	{Kind: "VirtualMachine", Field: instanceField + "resourceClaims", Since: "KubeVirt 1.6"},
}

// needsOf returns the recent fields that some objects have, for `jumpset check` to look for on the target.
func needsOf(objects []Object) (needs []contract.Need) {
	for _, need := range recentFields {
		has := func(o Object) bool {
			// A volume that KubeVirt makes from a template needs the field too.
			path := need.Field
			if o.Kind == "VirtualMachine" && need.Kind == "DataVolume" {
				path = templateField + path
			} else if o.Kind != need.Kind {
				return false
			}
			found := gjson.GetBytes(o.JSON, path)
			return found.Exists() && found.Raw != "[]"
		}
		if slices.ContainsFunc(objects, has) {
			need.Field = strings.ReplaceAll(need.Field, "#.", "")
			needs = append(needs, need)
		}
	}
	return needs
}
