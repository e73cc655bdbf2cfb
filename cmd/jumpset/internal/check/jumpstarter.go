package check

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"maps"
	"net"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/jumpstarter"
)

// checkJumpstarter makes the handshake that each pool's exporters do.
func (r *run) checkJumpstarter() {
	checked := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(r.replicas)) {
		if replica := r.replicas[name]; !checked[replica.Set] {
			checked[replica.Set] = true
			r.add("jumpstarter", replica.Set, r.exporterTrustsJumpstarter(name, replica))
		}
	}
}

func (r *run) exporterTrustsJumpstarter(name string, replica *contract.Replica) verdict {
	exporter, deployment, bundle := &jumpstarter.Exporter{}, &appsv1.Deployment{}, &corev1.ConfigMap{}
	if err := cmp.Or(
		r.Management.Read(r.ctx, name, exporter), r.Management.Read(r.ctx, name, deployment),
		client.IgnoreNotFound(r.Management.Read(r.ctx, replica.CA().Name, bundle)),
	); err != nil {
		return unread(err)
	}
	if exporter.Status.Endpoint == "" {
		return fail("check that Jumpstarter's controller runs and watches this namespace",
			"Exporter %s has been given no endpoint", name)
	}
	if slices.ContainsFunc(deployment.Spec.Template.Spec.Containers, takesAnyCertificate) {
		return fail("give Jumpstarter a certificate from a CA, and remove exporter.insecureTLS",
			"its exporters take any certificate").asWarning()
	}
	dialer := tls.Dialer{NetDialer: &net.Dialer{Timeout: 5 * time.Second}, Config: &tls.Config{}}
	if ca := bundle.Data[replica.CA().Key]; ca != "" {
		dialer.Config.RootCAs = x509.NewCertPool()
		dialer.Config.RootCAs.AppendCertsFromPEM([]byte(ca))
	}
	connection, err := dialer.DialContext(r.ctx, "tcp", exporter.Status.Endpoint)
	if errors.As(err, new(*tls.CertificateVerificationError)) {
		return fail("turn on certManager in Jumpstarter's operator, or name its CA in the class's caBundleConfigMapRef; "+
			"for a trial, set the parameter exporter.insecureTLS",
			"its exporters will refuse Jumpstarter at %s: %v", exporter.Status.Endpoint, err)
	} else if err != nil {
		return unread(err)
	}
	_ = connection.Close() // nothing was sent
	return verdict{}
}

func takesAnyCertificate(container corev1.Container) bool {
	return slices.ContainsFunc(container.Env, func(variable corev1.EnvVar) bool {
		return variable.Name == contract.InsecureTLSVariable && variable.Value == "1"
	})
}
