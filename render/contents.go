package render

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/jumpset/jumpset/internal/canonical"
	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/internal/refs"
	"github.com/jumpset/jumpset/render/internal/admission"
	"github.com/jumpset/jumpset/render/internal/target"
	"github.com/jumpset/jumpset/render/internal/tree"
)

// contentsOf leaves out namespaces, since a VM draws what it names to its own.
func contentsOf(items []input) target.Contents {
	hashes := map[refs.Object][]string{}
	for _, item := range withoutCopies(items) {
		ref, text := item.ref(), item.root().JSON()
		if made := refs.Made(ref.Kind, "", ref.Name, text); made.Kind == "Secret" || made.Kind == "ConfigMap" {
			content := gjson.GetBytes(canonical.Sorted(text), "[data,stringData,binaryData,spec]").Raw
			hashes[made] = append(hashes[made], contract.Hash([]byte(content)))
		}
	}
	contents := target.Contents{}
	for made, all := range hashes {
		contents[made] = strings.Join(slices.Sorted(slices.Values(all)), " ")
	}
	return contents
}

// checkContents looks into the Secrets and ConfigMaps of the input that VMs and disks read.
func checkContents(all []passed, pools []*builtPool) {
	holders := map[refs.Object]passed{}
	for _, p := range all {
		// One with no keys is for something else to fill.
		if p.On(Target) && len(entriesOf(p)) > 0 {
			holders[refs.As(p.Kind, p.Namespace, p.Name)] = p
		}
	}
	if len(holders) == 0 {
		return
	}
	for _, pool := range pools {
		for object := range pool.objects() {
			for _, reading := range refs.Readings(object.JSON, object.Namespace) {
				if holder, ok := holders[reading.Object]; ok {
					checkReading(holder.at.Accepting(pool.SetAt.Accepted()), entriesOf(holder), reading)
				}
			}
		}
	}
}

func entriesOf(p passed) []*tree.Node {
	root := p.at.Node()
	return slices.Concat(root.Get("stringData").Members(), root.Get("data").Members(), root.Get("binaryData").Members())
}

func checkReading(holder tree.At, entries []*tree.Node, reading refs.Reading) {
	i := slices.IndexFunc(entries, func(entry *tree.Node) bool {
		return slices.Contains(reading.Keys, entry.Key) ||
			reading.AnyCase && slices.Contains(reading.Keys, strings.ToLower(entry.Key))
	})
	if i < 0 {
		holder.To(entries[0]).Report(finding.WrongKeys,
			reading.Reader+" reads the key "+strings.Join(reading.Keys, " or ")+", which this "+reading.Kind+" lacks",
			"rename or add the key")
		return
	}
	if at, text := holder.To(entries[i]), entries[i].Text; slices.Contains(refs.UserDataKeys, entries[i].Key) {
		if strings.HasPrefix(at.Field(), "data") {
			decoded, _ := base64.StdEncoding.DecodeString(text) // or else the API server will refuse it
			text = string(decoded)
		}
		admission.UserData(at, text)
	}
}
