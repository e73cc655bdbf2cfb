//go:build live

package live_test

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/test/cluster"
)

func manualSyncsHaltNothing(l *lab) {
	p := l.newPool("manual")
	l.awaitState("manual-0", contract.StateAvailable)
	s := l.shell("alice", ofSet("manual"))
	before := s.visit("before")

	for _, flags := range []string{"--server-side", "--replace", "--force", "--replace --force"} {
		for _, name := range p.applications() {
			p.awaitIdle(name)
			// It fails wherever a policy has had to refuse it. With the Application's own limit,
			// it would retry for ever.
			output, _ := l.try("argocd app sync " + name +
				" --assumeYes --timeout 120 --retry-limit 1 --retry-backoff-duration 1s " + flags)
			require.Regexp(l.t, `Phase: +(Succeeded|Failed)`, output)
			switch {
			case flags == "--server-side":
				assert.Regexp(l.t, `Phase: +Succeeded`, output, name)
			case name == "manual-target" && strings.Contains(flags, "--replace"):
				assert.Contains(l.t, output, "jumpset-stale-syncs", flags)
			}
		}
		assert.Equal(l.t, before.Boot, s.say("again").Boot, flags)
	}
	// A later commit still reaches both clusters.
	p.merge(append(with("resources: {cpu: 3}"), "maxReplicas: 1", "maxReplicas: 2")...)
	assert.Equal(l.t, before.Boot, s.say("again").Boot)
	s.leave()
}

func (p pool) awaitIdle(name string) {
	p.run("argocd app wait " + name + " --operation --timeout 120")
}

// aLeaseSurvivesAPrune leases a replica that both syncs have seen unheld, and are about to prune.
func aLeaseSurvivesAPrune(l *lab) {
	p := l.newPool("midway", "maxReplicas: 1", "maxReplicas: 2", "minReplicas: 1", "minReplicas: 0")
	p.awaitHealthy()
	reached, open := l.gate(l.management, "midway")
	reachedTarget, openTarget := l.gate(l.target, "midway")
	p.change("pool.yaml", "maxReplicas: 2", "maxReplicas: 1")
	p.push()
	reached()
	reachedTarget()
	s := l.shell("bob", "--name=midway-1")
	before := s.visit("before")
	open()
	openTarget()

	p.awaitSynced()
	assert.Contains(l.t, l.run("cat "+logDir(l.t)+"/argocd-application-controller.log"), "jumpset holds this object")
	assert.Equal(l.t, before.Boot, s.say("after").Boot)
	s.leave()
	eventually(l.t, "the scale-down to finish", func(c *assert.CollectT) {
		assert.Nil(c, cluster.Get[jumpstarter.Exporter](l.management, "midway-1"))
		assert.Nil(c, cluster.Get[kubevirtv1.VirtualMachine](l.target, "midway-1"))
	})
}

// gate is a webhook that keeps Argo CD's writes to a set's objects waiting until it is opened, or for 30 seconds.
func (l *lab) gate(side cluster.Side, set string) (awaitArrival, open func()) {
	arrival, arrive := context.WithTimeout(context.Background(), patience)
	opened, open := context.WithCancel(context.Background())
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		assert.NoError(l.t, json.NewDecoder(r.Body).Decode(&review))
		arrive()
		<-opened.Done()
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
		_ = json.NewEncoder(w).Encode(review)
	}))
	hook := &registrationv1.MutatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{
		GenerateName: "gate-",
	}, Webhooks: []registrationv1.MutatingWebhook{{
		Name: "gate.example.com", AdmissionReviewVersions: []string{"v1"},
		SideEffects:    new(registrationv1.SideEffectClassNone),
		TimeoutSeconds: new(int32(30)), FailurePolicy: new(registrationv1.Ignore),
		ClientConfig: registrationv1.WebhookClientConfig{
			URL:      &server.URL,
			CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
		},
		ObjectSelector: &metav1.LabelSelector{MatchLabels: map[string]string{contract.LabelSet: set}},
		MatchConditions: []registrationv1.MatchCondition{
			{Name: "argocd", Expression: "request.userInfo.username.contains('argocd')"},
		},
		Rules: []registrationv1.RuleWithOperations{{
			Operations: []registrationv1.OperationType{registrationv1.Update, registrationv1.Delete},
			Rule: registrationv1.Rule{
				APIGroups: []string{"*"}, APIVersions: []string{"*"}, Resources: []string{"*"},
			},
		}},
	}}}
	create(side, hook)
	l.t.Cleanup(func() {
		arrive()
		open()
		assert.NoError(l.t, side.Delete(context.Background(), hook))
		server.Close()
	})
	// An API server takes a moment to learn of a webhook.
	time.Sleep(2 * time.Second)
	return func() {
		<-arrival.Done()
		require.ErrorIs(l.t, arrival.Err(), context.Canceled, "Argo CD did not reach the gate")
	}, open
}
