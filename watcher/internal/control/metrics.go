package control

import (
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/watcher/internal/kube"
	"github.com/jumpset/jumpset/watcher/internal/lifecycle"
	"github.com/jumpset/jumpset/watcher/internal/observe"
	"github.com/jumpset/jumpset/watcher/internal/targets"
)

func gauge(name, help string, labels ...string) *prometheus.GaugeVec {
	return promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{Name: "jumpset_" + name, Help: help},
		labels)
}

func histogram(name, help string) *prometheus.HistogramVec {
	return promauto.With(metrics.Registry).NewHistogramVec(prometheus.HistogramOpts{
		Name: "jumpset_" + name + "_seconds", Help: help,
		Buckets: []float64{1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1200, 3600, 7200},
	}, []string{"set"})
}

var (
	targetUp       = gauge("target_up", "1 if the watcher can read a target, else 0.", "secret", "target_namespace")
	driversRefused = gauge("drivers_refused", "1 if a target refuses the drivers' kubeconfig, else 0.",
		"secret", "target_namespace")
	importFailing = gauge("import_failing", "1 if an image does not import or its bake has failed, else 0.",
		"secret", "target_namespace", "set", "image")

	leaseWait  = histogram("lease_wait", "From a lease's request to its assignment, in whole seconds.")
	resetTime  = histogram("reset", "From the start of a reset until the old disks are gone.")
	bootTime   = histogram("boot", "From the watcher's power-on to a ready guest.")
	importTime = histogram("import", "From an image's creation to the end of its import.")

	actions = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "jumpset_actions_total", Help: "The watcher's writes, such as AdmitPod, CutPower and DeleteDisk.",
	}, []string{"action"})
)

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

// measurePhase is for a VM that has left a phase.
func measurePhase(set string, left lifecycle.VMPhase, took time.Duration, plan lifecycle.Plan) {
	// Any other way out of a reset only interrupts it.
	next := []lifecycle.VMPhase{lifecycle.VMCloning, lifecycle.VMBooting, lifecycle.VMReady}
	wiped := slices.Contains(next, plan.VM) || plan.VM == lifecycle.VMResting && plan.Intent == lifecycle.Rest
	switch {
	case wiped && (left == lifecycle.VMUsed || left == lifecycle.VMOutdated):
		resetTime.WithLabelValues(set).Observe(took.Seconds())
	case left == lifecycle.VMBooting && plan.VM == lifecycle.VMReady:
		bootTime.WithLabelValues(set).Observe(took.Seconds())
	}
}

func forgetTarget(target targets.Target) {
	for _, vector := range []*prometheus.GaugeVec{targetUp, driversRefused, importFailing} {
		vector.DeletePartialMatch(labelsOf(target))
	}
}

func labelsOf(target targets.Target) prometheus.Labels {
	return prometheus.Labels{"secret": target.Secret, "target_namespace": target.Namespace}
}

func (c *Controller) measureImports(target targets.Target, read *kube.Reader) {
	failing := map[[2]string]bool{}
	for _, image := range kube.Volumes.Find(read, kube.KeyImages) {
		set, ours := contract.SetOf(image, c.Management.Namespace())
		if !ours {
			continue
		}
		failing[[2]string{set, image.Name}] = observe.VolumeProblem(image, read) != ""
		if image.Status.Phase != cdiv1.Succeeded {
			c.importing.Store(image.UID, true)
		} else if _, seen := c.importing.LoadAndDelete(image.UID); seen {
			importTime.WithLabelValues(set).Observe(time.Since(image.CreationTimestamp.Time).Seconds())
		}
	}
	for _, builder := range kube.VMs.Find(read, kube.KeyBuilders) {
		set, ours := contract.SetOf(builder, c.Management.Namespace())
		if image := [2]string{set, builder.Annotations[contract.AnnotationBakes]}; ours && !failing[image] {
			failing[image] = observe.BakeProblem(builder, read) != ""
		}
	}
	importFailing.DeletePartialMatch(labelsOf(target))
	for image, fails := range failing {
		importFailing.WithLabelValues(target.Secret, target.Namespace, image[0], image[1]).Set(oneIf(fails))
	}
}
