package lifecycle

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// warm has powerOn, and booted is one that the watcher has switched on some time ago.
func warm(r *Replica) { r.VM.Boot = Boot{Revision: "a", Timeout: 10 * time.Minute} }

func booted(age time.Duration) change {
	return func(r *Replica) {
		warm(r)
		r.VM.On, r.VM.Instance, r.VM.Record.Booted, r.VM.Record.BootedAt = true, "vmi", "a", ago(age).UnixMilli()
	}
}

func ready(r *Replica) { booted(time.Hour)(r); r.VM.Boot.Ready = true }

func onOffer(r *Replica) { r.Reported = Status{State: idle, LastAvailable: ago(time.Minute)} }

func TestWarmVMs(t *testing.T) {
	crashed := func(r *Replica) { r.VM.Boot.Ready = false }
	awayFor := func(d time.Duration) change {
		return func(r *Replica) { r.Reported.Reason, r.Reported.ReasonSince = ReasonBooting, ago(d) }
	}
	leftStuck := func(r *Replica) { r.VM.Record.Counted.Before = ago(time.Minute).Unix() }
	check(t, []row{
		{"it is booted once it has its disks", given(warm, gated), preparing, ReasonBooting, BootVM},
		{"and no pod is admitted meanwhile", given(booted(time.Minute), gated), preparing, ReasonBooting, ""},
		{
			"nor for a lease that has landed",
			given(booted(time.Minute), gated, assigned("a", time.Minute)), preparing, ReasonBooting, "",
		},
		{"until it is ready", given(ready, gated), preparing, ReasonExporterStarting, AdmitPod},
		{"that boot is no use", given(ready), idle, ReasonIdle, ""},
		{"but another is", given(warm, on, recorded, stopped), resetting, ReasonUsed, CutPower},
		{
			"as is quarantine",
			given(ready, inQuarantine, recorded, func(r *Replica) { r.Quarantined = false }, stopped),
			resetting, ReasonUsed, CutPower,
		},
		{"a slow guest has failed", given(booted(10*time.Minute), stopped), failed, ReasonBootTimedOut, ""},
		{"one that stops leaves service", given(ready, onOffer, crashed), preparing, ReasonBooting, ClosePod},
		{"and may be rebooting", given(ready, onOffer, crashed, stopped, awayFor(0)), preparing, ReasonBooting, ""},
		{"or is restarted", given(ready, onOffer, crashed, stopped, awayFor(reboot)), preparing, ReasonBooting, HaltVM},
		{"at once if it is off", given(ready, onOffer, crashed, stopped, finished), preparing, ReasonBooting, HaltVM},
		{
			"one that powers off before it is ready is started again",
			given(booted(time.Minute), stopped, finished), preparing, ReasonBooting, BootVM,
		},
		{"with no new timeout", given(booted(time.Hour), stopped, finished), failed, ReasonBootTimedOut, BootVM},
		{
			"which stays a fault while its gated pod goes",
			given(booted(time.Hour), gated, func(r *Replica) { r.Reported.State = failed }),
			failed, ReasonBootTimedOut, ScaleDown,
		},
		{"an older VM is migrated first", given(warm, gated, notManual), preparing, ReasonBooting, MakeManual},
		{
			"one that a waiting lease has left stuck is restarted too",
			given(booted(time.Hour), reuse, stopped, leftStuck), preparing, ReasonBooting, HaltVM,
		},
		{"unless a lease has it", given(ready, serving, crashed), busy, ReasonServing, ""},
	})
}

func TestABootLoopIsNamed(t *testing.T) {
	again := planFor(booted(time.Minute), stopped, finished).Step.Record
	assert.Equal(t, []any{true, ago(time.Minute).UnixMilli()}, []any{again.Stopped, again.BootedAt})
	assert.Contains(t, planFor(booted(time.Hour), stopped, func(r *Replica) { r.VM.Record.Stopped = true }).Cause,
		"it has powered off or crashed, and been restarted")
}

func TestRenewal(t *testing.T) {
	changed := func(r *Replica) { r.VM.Boot.Revision = "b" }
	marked := func(r *Replica) {
		r.VM.On, r.VM.Instance, r.VM.Record.Booted, r.VM.Record.BootedAt = false, "", outdatedBoot, 0
	}
	strayed := func(r *Replica) { r.VM.Boot.Started = "b" }
	turn := func(r *Replica) { r.Wish.Turn = true }
	newImage := func(r *Replica) { r.VM.Disks[0].Outdated, r.VM.Disks[0].Source = true, Source{Pending: "new"} }
	oldDisk := func(r *Replica) { r.VM.Disks[0].Outdated = true }
	unstartable := func(r *Replica) { r.VM.Problem = Fault(ReasonVMCannotStart, "") }
	newConfig := func(usable bool) change {
		return func(r *Replica) { r.Pods[0].Outdated, r.Pods[0].Usable = true, usable }
	}
	check(t, []row{
		{"it serves until its turn", given(ready, onOffer, changed), idle, ReasonAwaitsRollout, ""},
		{
			"and says when that will not come",
			given(ready, onOffer, changed, func(r *Replica) { r.Wish.StoppedBy = "x" }), idle, ReasonRolloutStopped, "",
		},
		{"then it leaves service", given(ready, onOffer, changed, turn), resetting, ReasonNewImage, ClosePod},
		{
			"and loses the disks that it has booted from",
			given(ready, marked, stopped), resetting, ReasonNewImage, DeleteDisk,
		},
		{
			"unless they are meant to last",
			given(ready, marked, retain, stopped), resetting, ReasonNewImage, WriteRecord,
		},
		{
			"a guest that took in a change since reverted is outdated",
			given(booted(time.Hour), stopped, strayed, recorded), resetting, ReasonNewImage, CutPower,
		},
		{
			"a lease that came after its boot may have used it unseen",
			given(ready, changed, gated, assigned("a", time.Minute), recorded), busy, ReasonExporterStarting, AdmitPod,
		},
		{
			"and may have used an outdated disk",
			given(stopped, oldDisk, unstartable, assigned("a", time.Minute)), failed, ReasonVMCannotStart, "",
		},
		{"a new driver waits too", given(onOffer, newConfig(true)), idle, ReasonAwaitsRollout, ""},
		{"but a dead address does not", given(onOffer, newConfig(false)), preparing, ReasonExporterStopping, ClosePod},
		{"an image is first imported", given(onOffer, newImage), idle, ReasonIdle, ""},
		{
			"unless leases select it",
			given(onOffer, newImage, func(r *Replica) { r.VM.Selected = true }), resetting, ReasonNewImage, ClosePod,
		},
	})
}

func TestSuspension(t *testing.T) {
	suspended := func(r *Replica) { r.Listing = Suspended }
	check(t, []row{
		{"a lease finishes", given(suspended, serving, on), busy, ReasonServing, ""},
		{"the VM halts", given(suspended, serving, on, ended, stopped), standby, ReasonSuspended, HaltVM},
		{"and keeps even a used disk", given(suspended, serving, ended, stopped), standby, ReasonSuspended, Release},
		{
			"unless a person asks",
			given(suspended, serving, ended, stopped, requested), resetting, ReasonUsed, DeleteDisk,
		},
	})
}
