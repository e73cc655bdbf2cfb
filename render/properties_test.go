package render_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/render"
)

func TestMain(m *testing.M) {
	// The same few cases on every run, unless the command line asks for others.
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "40")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// feature is an optional part of a pool's parameters, in spellings that mean the same.
type feature []string

var rootDisks = []feature{
	{containerDisk, containerDisk + ", storage: {type: containerDisk}"},
	{
		"storage: {type: dataVolume, source: {registry: {image: quay.io/a/b}}}",
		"storage: {source: {registry: {url: 'docker://quay.io/a/b'}}, size: 20480Mi, type: dataVolume, accessModes: [ReadWriteOnce], storageClassName: ''}",
		"storage: {type: dataVolume, size: 21474836480, source: {registry: {image: 'docker://quay.io/a/b'}, http: null}}",
	},
	{
		"storage: {type: dataVolume, source: {pvc: {name: golden}}}",
		"storage: {type: dataVolume, source: {pvc: {namespace: vms, name: golden}}}",
	},
}

var features = []feature{
	{"resources: {cpu: 4, memory: 1536Mi}", `resources: {memory: 1.5Gi, cpu: "4"}`},
	{
		"sshAccess: LoadBalancer, service: {shared: true}",
		"service: {shared: yes, type: LoadBalancer}, sshAccess: LoadBalancer",
	},
	{
		"forwardPorts: {adb: 6520, a-very-long-one: 1}",
		`forwardPorts: {a-very-long-one: {port: 1, driver: TcpNetwork}, adb: "6520"}`,
	},
	{`cloudInit: "#!/bin/sh\n` + strings.Repeat("x", 3000) + `"`},
	{"ssh: {authorizedKeys: [ssh-rsa A]}", "ssh: {propagationMethod: noCloud, authorizedKeys: [ssh-rsa A]}"},
	{
		"disks: [{name: data, size: 1G, accessModes: [ReadWriteOnce, ReadWriteMany], source: {http: {url: 'http://a/b'}}}]",
		"disks: [{name: data, size: 1000M, accessModes: [ReadWriteMany, ReadWriteOnce], device: disk, source: {http: {url: 'http://a/b'}}}]",
	},
	{
		"networks: [{name: lab, multus: {networkName: v}}]",
		"networks: [{name: lab, multus: {networkName: v}, bridge: {}}, {name: default, pod: {}}]",
	},
	{"labels: {virtual: 'true'}", "labels: {virtual: true, gone: null}"},
	{`patches: [{target: {kind: VirtualMachine}, patch: "spec: {template: {spec: {domain: {devices: {rng: {}}}}}}"}]`},
}

// everything is a pool with every feature.
var everything = meaning{
	name: "pool", replicas: 2, features: append([]feature{rootDisks[1]}, features...),
}.spelt(func(int) int { return 0 })

// meaning is a pool before its spelling is chosen.
type meaning struct {
	name     string
	replicas int
	features []feature
}

func drawMeaning(t *rapid.T, stem string) meaning {
	// Short and long, with dots and leading digits: any valid name.
	name := rapid.StringMatching(`[a-z0-9]{1,3}([-.][a-z0-9]{1,30}){0,4}`).Draw(t, "name")
	m := meaning{name: name + stem, replicas: rapid.IntRange(1, 11).Draw(t, "replicas")}
	m.features = append(m.features, rapid.SampledFrom(rootDisks).Draw(t, "root"))
	for _, f := range features {
		if rapid.Bool().Draw(t, "feature") {
			m.features = append(m.features, f)
		}
	}
	return m
}

// spelt writes each feature in one of its ways, in the class or in the set.
func (m meaning) spelt(choose func(n int) int) pool {
	var places [2][]string
	for _, f := range m.features {
		place := choose(2)
		places[place] = append(places[place], f[choose(len(f))])
	}
	return pool{
		name:      m.name,
		set:       fmt.Sprint("maxReplicas: ", m.replicas),
		params:    strings.Join(places[0], ", "),
		setParams: strings.Join(places[1], ", "),
	}
}

func (m meaning) draw(t *rapid.T) pool {
	return m.spelt(func(n int) int { return rapid.IntRange(0, n-1).Draw(t, "choice") })
}

// drawInput has two pools, whose names may differ only at the end, and other objects.
func drawInput(t *rapid.T) string {
	first, second := drawMeaning(t, "a"), drawMeaning(t, "b")
	if rapid.Bool().Draw(t, "alike") {
		second.name = first.name[:len(first.name)-1] + "b"
	}
	return join(first.draw(t), second.draw(t), object("v1", "Namespace", "name: vms"),
		object("v1", "Secret", "name: mine"),
		object("v1", "Secret", "name: both, namespace: lab, annotations: {gitops.jumpstarter.dev/cluster: both}"))
}

func TestSameMeaningSameBytes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := drawMeaning(t, "a"), drawMeaning(t, "b")
		require.Equal(t, asYAML(t, valid(t, join(a.draw(t), b.draw(t))).Objects),
			asYAML(t, valid(t, join(b.draw(t), a.draw(t))).Objects))
	})
}

func TestTheSidesPartitionAll(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		input, counts := drawInput(t), map[string]int{}
		for _, cluster := range []render.Cluster{render.Management, render.Target} {
			for _, o := range try(input, render.Options{Cluster: cluster}).Objects {
				counts[string(o.JSON)]++
			}
		}
		want := map[string]int{}
		for _, o := range valid(t, input).Objects {
			if want[string(o.JSON)]++; o.Name == "both" {
				want[string(o.JSON)]++
			}
		}
		require.Equal(t, want, counts)
	})
}

func isRoster(o render.Object) bool {
	return o.Kind == "ConfigMap" && strings.HasPrefix(o.Name, "jumpset-pool.")
}

func TestScalingUpChangesOnlyTheRoster(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := drawMeaning(t, "")
		before := valid(t, m.draw(t)).Objects
		m.replicas += rapid.IntRange(1, 5).Draw(t, "more")
		after := valid(t, m.draw(t)).Objects
		require.Greater(t, len(after), len(before))
		for _, o := range before {
			require.Equal(t, isRoster(o), string(o.JSON) != string(find(t, after, o.String()).JSON), o.String())
		}
	})
}

func TestNamesAreValidAndDistinct(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		seen := map[string]bool{}
		for _, o := range valid(t, drawInput(t)).Objects {
			check := validation.IsDNS1035Label
			if o.Kind == "DataVolume" || o.Kind == "Secret" || o.Kind == "NetworkPolicy" || isRoster(o) {
				check = validation.IsDNS1123Subdomain
			}
			require.Empty(t, check(o.Name), o.String())
			require.False(t, seen[o.String()], o.String())
			seen[o.String()] = true
			for _, value := range o.Node().GetLabels() {
				require.Empty(t, validation.IsValidLabelValue(value))
			}
		}
	})
}

func TestEveryReferenceResolves(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		objects := valid(t, drawInput(t)).Objects
		for _, machine := range typed[kubevirtv1.VirtualMachine](t, objects, "VirtualMachine") {
			checkMachineReferences(t, objects, machine)
		}
		for _, cm := range typed[corev1.ConfigMap](t, slices.DeleteFunc(slices.Clone(objects), isRoster), "ConfigMap") {
			replica, err := contract.DecodeReplica(cm.Data)
			require.NoError(t, err)
			pool, err := contract.DecodePool(gjson.GetBytes(find(t, objects, "ConfigMap/"+replica.Pool).JSON,
				`data.pool\.json`).Str)
			require.NoError(t, err)
			require.True(t, pool.Lists(replica.Index))
			has(t, find(t, objects, "VirtualMachine/"+replica.Target.VirtualMachine),
				`metadata.annotations.gitops\.jumpstarter\.dev/owner`, "lab/"+cm.Name)
			has(t, find(t, objects, "Deployment/"+cm.Name), instance+"volumes.0.secret.secretName",
				"exporter-config-"+cm.Name)
			find(t, objects, "Exporter/"+cm.Name)
			for _, secret := range replica.Target.Secrets {
				find(t, objects, "Secret/"+secret)
			}
			for _, port := range replica.Ports {
				has(t, find(t, objects, "Service/"+port.Service), `spec.ports.#(name=="`+port.Name+`").protocol`, "TCP")
			}
		}
	})
}

func checkMachineReferences(t *rapid.T, objects []render.Object, machine kubevirtv1.VirtualMachine) {
	var templates, mounted []string
	for _, template := range machine.Spec.DataVolumeTemplates {
		templates = append(templates, template.Name)
		if source := template.Spec.Source.PVC; source.Name != "golden" {
			require.Equal(t, source.Namespace, find(t, objects, "DataVolume/"+source.Name).Namespace)
		}
	}
	for _, volume := range machine.Spec.Template.Spec.Volumes {
		if volume.DataVolume != nil {
			mounted = append(mounted, volume.DataVolume.Name)
		}
		if volume.CloudInitNoCloud != nil && volume.CloudInitNoCloud.UserDataSecretRef != nil {
			find(t, objects, "Secret/"+volume.CloudInitNoCloud.UserDataSecretRef.Name)
		}
	}
	require.Equal(t, templates, mounted)
	for _, credential := range machine.Spec.Template.Spec.AccessCredentials {
		find(t, objects, "Secret/"+credential.SSHPublicKey.Source.Secret.SecretName)
	}
}

func TestEachServiceSelectsExactlyItsOwnVM(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		objects := valid(t, drawInput(t)).Objects
		// Every set of labels that can end up on a pod, were all in one namespace.
		pods := map[string]labels.Set{}
		for _, machine := range typed[kubevirtv1.VirtualMachine](t, objects, "VirtualMachine") {
			pods["launcher "+machine.Name] = machine.Spec.Template.ObjectMeta.Labels
			for _, template := range machine.Spec.DataVolumeTemplates {
				pods["importer "+template.Name] = template.Labels
			}
		}
		for _, d := range typed[appsv1.Deployment](t, objects, "Deployment") {
			pods["exporter "+d.Name] = d.Spec.Template.Labels
		}
		for _, service := range typed[corev1.Service](t, objects, "Service") {
			var selected []string
			for name, set := range pods {
				if labels.SelectorFromSet(service.Spec.Selector).Matches(set) {
					selected = append(selected, name)
				}
			}
			require.Equal(t, []string{"launcher " + service.Labels[contract.LabelReplica]}, selected)
		}
	})
}

func TestOutputHasNothingThatDrifts(t *testing.T) {
	assert.NotRegexp(t,
		`null|status:|metadata: \{\}|creationTimestamp|ownerReferences|app.kubernetes.io/instance|sync-wave`,
		strings.ReplaceAll(asYAML(t, valid(t, everything).Objects), "/dev/null", ""))
}

func TestBothFormatsHoldTheSameObjects(t *testing.T) {
	// More objects than one core takes at a time.
	objects := valid(t, pool{set: "maxReplicas: 300", params: imported + ", sshAccess: NodePort"}).Objects
	var text bytes.Buffer
	require.NoError(t, render.WriteJSON(&text, objects))
	var list struct {
		APIVersion, Kind string
		Items            []json.RawMessage
	}
	require.NoError(t, json.Unmarshal(text.Bytes(), &list))
	documents := strings.Split(asYAML(t, objects), "\n---\n")
	require.Equal(t, []any{"v1", "List", len(objects), len(objects)}, []any{
		list.APIVersion, list.Kind, len(list.Items), len(documents),
	})
	for i, document := range documents {
		fromYAML, err := yaml.YAMLToJSON([]byte(document + "\n"))
		require.NoError(t, err)
		require.JSONEq(t, string(objects[i].JSON), string(fromYAML))
		require.JSONEq(t, string(objects[i].JSON), string(list.Items[i]))
	}
}
