package spec

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Pooling is how the watcher runs a pool's replicas.
type Pooling struct {
	PowerOn      bool            `json:"powerOn,omitempty" default:"false" doc:"Boots each awake VM, and hands it out only once it is ready."`
	BootTimeout  metav1.Duration `json:"bootTimeout,omitempty" default:"10m" doc:"With powerOn, how long after power-on a guest that is not ready has failed."`
	Rollout      Rollout         `json:"rollout,omitempty" doc:"How idle replicas move to a new image, spec or driver config."`
	Overrides    []Override      `json:"overrides,omitempty" doc:"Other parameters and labels for some replicas. Where two overlap, the later wins. None can set namespace, rollout, schedules, suspend, skipReplicas, overrides, service.allowFrom or service.kubevirtNamespace."`
	Schedules    []Schedule      `json:"schedules,omitempty" doc:"Times at which more replicas are kept free. The highest number in force counts."`
	Suspend      bool            `json:"suspend,omitempty" default:"false" doc:"Drains the pool: leases finish, VMs halt and disks stay."`
	SkipReplicas Indexes         `json:"skipReplicas,omitempty" doc:"Indexes that are not rendered, such as 3,7-9 or [3, 7]. The others keep their names."`
}

// Rollout paces changes.
type Rollout struct {
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty" doc:"How many idle replicas are replaced at once: a number, or a percentage of those that are awake and idle. 25% unless given; rounded down, and at least 1."`
	KeepPrevious   metav1.Duration     `json:"keepPrevious,omitempty" default:"0s" doc:"How long the last image is kept, so that a revert downloads nothing."`
}

// Override is for some replicas.
type Override struct {
	Replicas   Indexes           `json:"replicas" doc:"Their indexes, such as 0-1 or 3,7-9."`
	Parameters json.RawMessage   `json:"parameters,omitempty" doc:"Laid over the pool's parameters, as a set's are over its class's."`
	Labels     map[string]string `json:"labels,omitempty" format:"labelValue" doc:"Laid over the template's labels, which leases select on."`
}

// Schedule is a time that comes round.
type Schedule struct {
	Cron                 string          `json:"cron" doc:"When it starts: minute, hour, day, month and weekday, such as 0 8 * * 1-5. Sunday is 0 or 7. A time that summer time skips counts as the moment after it."`
	Duration             metav1.Duration `json:"duration" doc:"How long it lasts."`
	TimeZone             string          `json:"timeZone,omitempty" default:"UTC" doc:"The zone of cron, such as Europe/Berlin."`
	MinAvailableReplicas int32           `json:"minAvailableReplicas" min:"1" doc:"How many replicas are kept ready and free meanwhile."`
}

// Hooks are Jumpstarter's.
type Hooks struct {
	BeforeLease *Hook `json:"beforeLease,omitempty" doc:"Runs before a client may use the exporter."`
	AfterLease  *Hook `json:"afterLease,omitempty" doc:"Runs when a lease has ended, before any reset."`
}

// Hook is a script that the exporter runs.
type Hook struct {
	Script    string `json:"script" doc:"Its text, or the path of a file in the pod."`
	Exec      string `json:"exec,omitempty" doc:"The interpreter, without options. Unless given, the shell or the Python on the script's first line, or else /bin/sh."`
	Timeout   int32  `json:"timeout,omitempty" default:"120" min:"1" doc:"In seconds."`
	OnFailure string `json:"onFailure,omitempty" default:"warn" enum:"warn,endLease,exit" doc:"What follows when it fails."`
}
