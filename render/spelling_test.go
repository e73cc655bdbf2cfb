package render_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestValuesAsPeopleTypeThem(t *testing.T) {
	const (
		memory = "resources: {memory: %s}"
		keep   = "rollout: {keepPrevious: %s}"
		days   = "schedules: [{cron: '0 8 * * %s', duration: 1h, minAvailableReplicas: 1}]"
		zone   = "schedules: [{cron: '0 8 * * 1', duration: 1h, timeZone: %s, minAvailableReplicas: 1}]"
	)
	for _, c := range [][3]string{
		{memory, "8GiB", "8Gi"}, {memory, "512 mib", "512Mi"}, {memory, "1.5gi", "1536Mi"},
		{keep, "1d", "24h"}, {keep, "1.5D", "36h"}, {keep, "1w2d", "216h"}, {keep, "2H", "2h"},
		{days, "7", "0"}, {days, "6,7", "6,0"}, {days, "5-7", "5,6,0"}, {days, "Fri-Sun", "5,6,0"},
		{days, "1-7/3", "1,4,0"},
		{zone, "europe/berlin", "Europe/Berlin"}, {zone, "utc", "UTC"},
		{"skipReplicas: %s", "[1, 3]", "'1,3'"}, {"skipReplicas: %s", "[0-1, 3]", "'0-1,3'"},
		{"overrides: [{replicas: %s, labels: {a: b}}]", "[1, 3]", "'1,3'"},
	} {
		typed, clean := valid(t, with(fmt.Sprintf(c[0], c[1]))), valid(t, with(fmt.Sprintf(c[0], c[2])))
		assert.Equal(t, asYAML(t, clean.Objects), asYAML(t, typed.Objects), c[1])
	}
}

func TestWhatNeedsNoPatch(t *testing.T) {
	relay := pool{params: containerDisk, drivers: "{name: relay, description: Its relay, " +
		"type: jumpstarter_driver_network.driver.TcpNetwork, config: {host: 'relay-{index}', port: '${index}'}}"}
	hook := func(script string) pool { return with(`exporter: {hooks: {afterLease: {script: "` + script + `"}}}`) }
	checkEffects(t, []effect{
		{
			"a ConfigMap as a disk", with("disks: [{name: plan, configMap: {name: a}}]"),
			vm, instance + "volumes.1", "{name: plan, configMap: {name: a}}",
		},
		{
			"a Secret as a disk", with("disks: [{name: keys, secret: {secretName: a}}]"),
			vm, instance + "volumes.1", "{name: keys, secret: {secretName: a}}",
		},
		{
			"a binding plugin", with("networks: [{name: default, pod: {}, binding: {name: l2bridge}}]"),
			vm, devices + "interfaces.0.[binding,masquerade]", "[{name: l2bridge}]",
		},
		{"a driver's description", relay, configMap, config + "drivers.relay.description", "Its relay"},
		{
			"each replica's own config", relay, "ConfigMap/pool-2",
			config + "drivers.relay.config", "{host: relay-2, port: '${index}'}",
		},
		{"a Python hook", hook(`#!/usr/bin/env python3\nprint(1)`), configMap, config + "hooks.afterLease.exec", "python3"},
		{"a Bash hook", hook(`#!/bin/bash\n[[ a ]]`), configMap, config + "hooks.afterLease.exec", "/bin/bash"},
		{"a plain hook", hook(`#!/bin/sh\ntrue`), configMap, config + "hooks.afterLease.exec", ""},
	})
}
