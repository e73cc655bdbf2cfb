package admission

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render/internal/tree"
)

// NetworkData reports network data for a NoCloud disk that cloud-init would not act on.
func NetworkData(at tree.At, text string) {
	if strings.TrimSpace(text) == "" {
		return
	}
	documents, err := tree.Parse([]byte(text))
	if err != nil {
		at.Report(finding.NetworkData, "it is not valid YAML near its line "+strconv.Itoa(max(err.Line, 1)),
			"correct the indentation or the quoting, and start the block with |")
		return
	}
	var config *tree.Node
	if len(documents) > 0 {
		config, _ = tree.Embedded(documents[0], nil)
	}
	config = cmp.Or(config.Get("network"), config)
	version := config.Get("version")
	known := version != nil && version.Kind == tree.Number && (version.Text == "1" || version.Text == "2")
	if !known && config.Value("config") != "disabled" {
		at.Report(finding.NetworkData, "cloud-init configures no network unless its version is the number 1 or 2",
			"write version: 2, without quotes")
	}
}

// ConfigDriveNetworkData reports network data that is not in the one format of a config drive.
func ConfigDriveNetworkData(at tree.At, text string) {
	if strings.TrimSpace(text) != "" && (!gjson.Valid(text) || gjson.Get(text, "version").Exists()) {
		at.Report(finding.NetworkData, "on a config drive, network data must be OpenStack's network_data.json",
			"use cloudInitNoCloud, which takes cloud-init's own format")
	}
}
