package render_test

import (
	"encoding/base64"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/mail"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render"
)

const (
	builder     = "VirtualMachine/pool-bake-*"
	bakesPath   = `metadata.annotations.gitops\.jumpstarter\.dev/bakes`
	clonedClaim = "spec.dataVolumeTemplates.0.spec.source.pvc.name"
	installs    = `cloudInit: "#cloud-config\npackages: [docker]"`
)

func prepared(prepare, more string) pool {
	return pool{params: strings.Replace(imported, "type:", "prepare: {"+prepare+"}, type:", 1) + ", " + more}
}

func TestReplicasCloneWhatOnlyTheWatcherMakes(t *testing.T) {
	input := prepared(installs, `cloudInit: "#!/bin/sh\necho each lease", ssh: {secretName: keys}, powerOn: true`)
	image := valueIn(t, input, builder, bakesPath)
	assert.Equal(t, image, valueIn(t, input, vm, clonedClaim))
	assert.NotContains(t, names(valid(t, input).Objects), "DataVolume/"+image)
	assert.Equal(t, valueIn(t, pool{params: imported}, vm, clonedClaim), valueIn(t, input, builder, clonedClaim))
	assert.NotRegexp(t, "each lease|keys|/replica|/owner|boot-revision", valueIn(t, input, builder, "@this"))
	assert.Equal(t, valid(t, pool{params: imported}).Pools[0].VMs, valid(t, input).Pools[0].VMs,
		"a builder is no replica")

	message, err := mail.ReadMessage(
		strings.NewReader(valueIn(t, input, builder, instance+"volumes.1.cloudInitNoCloud.userData")))
	require.NoError(t, err)
	_, header, err := mime.ParseMediaType(message.Header.Get("Content-Type"))
	require.NoError(t, err)
	parts := multipart.NewReader(message.Body, header["boundary"])
	for _, want := range []string{contract.BakeDone, "#cloud-config\npackages: [docker]"} {
		part, err := parts.NextPart()
		require.NoError(t, err)
		assert.Equal(t, "base64", part.Header.Get("Content-Transfer-Encoding"))
		text, err := io.ReadAll(base64.NewDecoder(base64.StdEncoding, part))
		require.NoError(t, err)
		assert.Contains(t, string(text), want)
	}
}

func TestOnlyWhatGoesIntoAnImageBakesItAgain(t *testing.T) {
	imageOf := func(input any) string { return valueIn(t, input, builder, bakesPath) }
	first := prepared(installs, "")
	for _, same := range []pool{
		prepared(installs+", timeout: 2h", ""), prepared(installs, "resources: {cpu: 8}, sshAccess: NodePort"),
		prepared(installs, `cloudInit: "#!/bin/sh\ntrue"`),
	} {
		assert.Equal(t, imageOf(first), imageOf(same), same.params)
	}
	answers := func(text string) string {
		return join(prepared("sysprep: {configMap: {name: a}}", ""),
			"{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: vms}, data: {unattend.xml: "+text+"}}")
	}
	seen := map[string]bool{}
	for _, input := range []any{
		first, prepared(strings.Replace(installs, "docker", "podman", 1), ""), answers("a"), answers("b"),
		strings.Replace(first.String(), "os.img", "next.img", 1),
		strings.Replace(first.String(), "http:", "revision: a, http:", 1),
		prepared(installs+", disks: [{name: iso, containerDisk: {image: tools}}]", ""),
	} {
		assert.False(t, seen[imageOf(input)], input)
		seen[imageOf(input)] = true
	}
}

func TestMistakesInPrepare(t *testing.T) {
	for prepare, says := range map[string]string{
		"":                         "nothing would prepare",
		"cloudInit: apt install":   "names no format",
		installs + ", timeout: 0s": "does not mean for ever",
		installs + ", sysprep: {secret: {name: a}}":                   "conflicts with",
		`cloudInit: "#cloud-config\npower_state: {mode: poweroff}"`:   "jumpset powers the builder off",
		"disks: [{name: a, bus: ide, containerDisk: {image: tools}}]": "prepare.disks[0].bus",
	} {
		assert.Contains(t, fmt.Sprint(try(prepared(prepare, ""), render.Options{}).Findings), says)
	}
	checkFaults(t, finding.Error, []fault{param("storage: {prepare: {"+installs+"}}", "storage.prepare", "dataVolume")})
}
