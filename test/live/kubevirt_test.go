//go:build live

package live_test

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kubevirtv1 "kubevirt.io/api/core/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/yaml"

	"github.com/jumpset/jumpset/test/cluster"
)

// This file does what KubeVirt's and CDI's operators would: CRDs, settings, webhooks and programs.

const (
	virtAPI = "127.0.0.1:9443"
	// virtAPIService is the name that an API server expects of its certificate.
	virtAPIService = "virt-api.kubevirt.svc"
	cdiAPI         = "127.0.0.1:8443"
	// virtController is the only user besides virt-handler who may write a VMI's status.
	virtController = "system:serviceaccount:kubevirt:kubevirt-controller"
)

// kubeVirtKinds are what virt-controller and virt-api wait for, by API version.
var kubeVirtKinds = map[string][]string{
	"kubevirt.io/v1": {
		"KubeVirt", "VirtualMachine", "VirtualMachineInstance", "VirtualMachineInstanceMigration",
		"VirtualMachineInstancePreset", "VirtualMachineInstanceReplicaSet",
	},
	"instancetype.kubevirt.io/v1beta1": {
		"VirtualMachineInstancetype", "VirtualMachineClusterInstancetype",
		"VirtualMachinePreference", "VirtualMachineClusterPreference",
	},
	"snapshot.kubevirt.io/v1beta1": {
		"VirtualMachineSnapshot", "VirtualMachineSnapshotContent", "VirtualMachineRestore",
	},
	"backup.kubevirt.io/v1alpha1":     {"VirtualMachineBackup", "VirtualMachineBackupTracker"},
	"clone.kubevirt.io/v1beta1":       {"VirtualMachineClone"},
	"export.kubevirt.io/v1":           {"VirtualMachineExport"},
	"migrations.kubevirt.io/v1alpha1": {"MigrationPolicy"},
	"plugin.kubevirt.io/v1alpha1":     {"Plugin"},
	"pool.kubevirt.io/v1beta1":        {"VirtualMachinePool"},
}

func (l *lab) virtualizationCRDs() envtest.CRDInstallOptions {
	options := envtest.CRDInstallOptions{Paths: []string{source(snapshotCRDs)}}
	for _, text := range embedded(l.t, source(cdiCRDs)) {
		crd := &apiextensionsv1.CustomResourceDefinition{}
		require.NoError(l.t, yaml.Unmarshal([]byte(text), crd))
		options.CRDs = append(options.CRDs, crd)
	}
	schemas := embedded(l.t, source(kubeVirtSchemas))
	for apiVersion, kinds := range kubeVirtKinds {
		for _, kind := range kinds {
			validation := &apiextensionsv1.CustomResourceValidation{}
			require.NoError(l.t, yaml.Unmarshal([]byte(schemas[strings.ToLower(kind)]), validation))
			options.CRDs = append(options.CRDs, kubeVirtCRD(schema.FromAPIVersionAndKind(apiVersion, kind), validation))
		}
	}
	return options
}

func kubeVirtCRD(
	kind schema.GroupVersionKind, validation *apiextensionsv1.CustomResourceValidation,
) *apiextensionsv1.CustomResourceDefinition {
	plural, _ := meta.UnsafeGuessKindToResource(kind)
	version := apiextensionsv1.CustomResourceDefinitionVersion{
		Name: kind.Version, Served: true, Storage: true, Schema: validation,
	}
	if kind.Kind != "VirtualMachineInstance" {
		version.Subresources = &apiextensionsv1.CustomResourceSubresources{
			Status: &apiextensionsv1.CustomResourceSubresourceStatus{},
		}
	}
	scope := apiextensionsv1.NamespaceScoped
	if strings.Contains(kind.Kind, "Cluster") || kind.Kind == "MigrationPolicy" || kind.Kind == "Plugin" {
		scope = apiextensionsv1.ClusterScoped
	}
	return &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: plural.GroupResource().String()},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: kind.Group, Scope: scope, Versions: []apiextensionsv1.CustomResourceDefinitionVersion{version},
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: kind.Kind, Plural: plural.Resource},
		},
	}
}

func create(side cluster.Side, objects ...client.Object) {
	side.T.Helper()
	for _, object := range objects {
		require.NoError(side.T, side.Create(context.Background(), object))
	}
}

func (l *lab) targetKubeconfig(user string) string {
	text, err := l.target.As(l.t, user).KubeConfig()
	require.NoError(l.t, err)
	// Not in the lab's folder for temporary files, which CDI's controller hides.
	return l.write("users/"+user, text)
}

func (l *lab) startVirtualization() {
	virt, cdi := l.target.NewSide(l.t, "kubevirt"), l.target.NewSide(l.t, "cdi")
	l.configureKubeVirt(virt)
	l.configureCDI(cdi)
	stock, err := filepath.Glob(source(kubeVirtStock + "/*.yaml"))
	require.NoError(l.t, err)
	virt.Run("create", "-f", strings.Join(stock, ","))

	cdiUser := l.targetKubeconfig("system:serviceaccount:cdi:cdi-sa")
	startDaemon(l.t, "virt-api", nil, program("virt-api"), "--listen=127.0.0.1", "--port=9443",
		"--kubeconfig", l.targetKubeconfig("system:serviceaccount:kubevirt:kubevirt-apiserver"),
		"--tls-cert-file", certFile, "--tls-key-file", keyFile,
		"--handler-cert-file", certFile, "--handler-key-file", keyFile)
	startDaemon(l.t, "cdi-apiserver", []string{"CERT_FILE=" + certFile, "KEY_FILE=" + keyFile},
		program("cdi-apiserver"), "-kubeconfig", cdiUser)
	awaitListener(l.t, virtAPI)
	awaitListener(l.t, cdiAPI)
	l.registerWebhooks()
	l.registerSubresources()

	startDaemon(l.t, "virt-controller", nil, program("virt-controller"), "--listen=127.0.0.1", "--port=9444",
		"--kubeconfig", l.targetKubeconfig(virtController), "--prom-cert-file", certFile, "--prom-key-file", keyFile,
		"--leader-elect-lease-duration=120s", "--leader-elect-renew-deadline=100s")
	l.startCDIController(cdi, cdiUser)
}

func (l *lab) configureKubeVirt(virt cluster.Side) {
	settings := &kubevirtv1.KubeVirt{ObjectMeta: metav1.ObjectMeta{Namespace: virt.Namespace, Name: "kubevirt"}}
	create(virt, settings, l.bundle(virt, "kubevirt-ca", "ca-bundle"))
	require.NoError(l.t, cluster.EditStatus(virt, settings, func(k *kubevirtv1.KubeVirt) {
		k.Status.Phase, k.Status.DefaultArchitecture = kubevirtv1.KubeVirtPhaseDeployed, "amd64"
		k.Status.ObservedKubeVirtVersion = "v1.9.0"
	}))
}

func (l *lab) configureCDI(cdi cluster.Side) {
	config := cdiv1.CDIConfigSpec{FeatureGates: []string{"HonorWaitForFirstConsumer"}}
	settings := &cdiv1.CDI{
		ObjectMeta: metav1.ObjectMeta{
			Name: "cdi", Annotations: map[string]string{"cdi.kubevirt.io/configAuthority": ""},
		},
		Spec: cdiv1.CDISpec{Config: &config},
	}
	settings.Status.Phase, settings.Status.ObservedVersion = "Deployed", "v1.66.0"
	create(cdi, settings, &cdiv1.CDIConfig{ObjectMeta: metav1.ObjectMeta{Name: "config"}, Spec: config})

	anchor := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: cdi.Namespace, Name: "cdi-config"}}
	require.NoError(l.t, controllerutil.SetControllerReference(settings, anchor, cluster.Scheme))
	create(cdi, anchor,
		l.bundle(cdi, "cdi-uploadserver-signer-bundle", "ca-bundle.crt"),
		l.bundle(cdi, "cdi-uploadserver-client-signer-bundle", "ca-bundle.crt"))
}

// bundle is a ConfigMap with the lab's CA.
func (l *lab) bundle(side cluster.Side, name, key string) *corev1.ConfigMap {
	return &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: side.Namespace, Name: name},
		Data:       map[string]string{key: l.read("tls/ca.crt")},
	}
}

func (l *lab) startCDIController(cdi cluster.Side, kubeconfig string) {
	eventually(l.t, "CDI's signing key", func(c *assert.CollectT) {
		secret := cluster.Get[corev1.Secret](cdi, "cdi-api-signing-key")
		require.NotNil(c, secret)
		for name, text := range secret.Data {
			folder{l.t, "/var/run/cdi/token/keys"}.write(name, text)
		}
	})
	startDaemon(l.t, "cdi-controller", []string{
		"IMPORTER_IMAGE=importer", "CLONER_IMAGE=cloner", "UPLOADSERVER_IMAGE=uploader",
		"OVIRT_POPULATOR_IMAGE=none", "UPLOADPROXY_SERVICE=none",
		"UPLOAD_SERVER_CERT_FILE=" + certFile, "UPLOAD_SERVER_KEY_FILE=" + keyFile,
		"UPLOAD_CLIENT_CERT_FILE=" + certFile, "UPLOAD_CLIENT_KEY_FILE=" + keyFile,
		// It writes /tmp/ready.
	}, "ip", "netns", "exec", "peer", "sh", "-c", `mount -t tmpfs tmpfs /tmp && exec "$@"`,
		"sh", program("cdi-controller"), "-kubeconfig", kubeconfig)
}

func (l *lab) registerSubresources() {
	l.run(fmt.Sprintf(`sed "s|CA_BUNDLE|$(base64 -w0 %s)|" %s/test/live/testdata/subresources.yaml |
		  kubectl --context target create -f -
		kubectl --context target wait --timeout=3m --for=condition=Available apiservice/v1.subresources.kubevirt.io`,
		caFile, cluster.Root(l.t)))
}

func (l *lab) registerWebhooks() {
	const virt, cdi = "kubevirt.io", "cdi.kubevirt.io"
	both := []admissionv1.OperationType{admissionv1.Create, admissionv1.Update}
	named := metav1.ObjectMeta{Name: "virtualization"}
	mutating := &admissionv1.MutatingWebhookConfiguration{ObjectMeta: named}
	validating := &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: named}
	for _, hook := range []struct {
		server, path, group, resource string
		operations                    []admissionv1.OperationType
	}{
		{virtAPI, "virtualmachines-mutate", virt, "virtualmachines", both},
		{virtAPI, "virtualmachines-validate", virt, "virtualmachines", both},
		{virtAPI, "status-validate", virt, "virtualmachines/status", both},
		{virtAPI, "virtualmachineinstances-mutate", virt, "virtualmachineinstances", both},
		{virtAPI, "virtualmachineinstances-validate-create", virt, "virtualmachineinstances", both[:1]},
		{virtAPI, "virtualmachineinstances-validate-update", virt, "virtualmachineinstances", both[1:]},
		{cdiAPI, "datavolume-mutate", cdi, "datavolumes", both},
		{cdiAPI, "datavolume-validate", cdi, "datavolumes", both},
		{cdiAPI, "populator-validate", cdi, "volumeimportsources", both},
	} {
		w := admissionv1.ValidatingWebhook{
			Name: hook.path + "." + hook.group, AdmissionReviewVersions: []string{"v1"},
			SideEffects: new(admissionv1.SideEffectClassNoneOnDryRun), TimeoutSeconds: new(int32(30)),
			ClientConfig: admissionv1.WebhookClientConfig{
				URL: new("https://" + hook.server + "/" + hook.path), CABundle: []byte(l.read("tls/ca.crt")),
			},
			Rules: []admissionv1.RuleWithOperations{{
				Operations: hook.operations, Rule: admissionv1.Rule{
					APIGroups: []string{hook.group}, APIVersions: []string{"*"}, Resources: []string{hook.resource},
				},
			}},
		}
		if !strings.HasSuffix(hook.path, "-mutate") {
			validating.Webhooks = append(validating.Webhooks, w)
			continue
		}
		mutating.Webhooks = append(mutating.Webhooks, admissionv1.MutatingWebhook{
			Name: w.Name, AdmissionReviewVersions: w.AdmissionReviewVersions, SideEffects: w.SideEffects,
			TimeoutSeconds: w.TimeoutSeconds, ClientConfig: w.ClientConfig, Rules: w.Rules,
		})
	}
	create(l.target, mutating, validating)
}
