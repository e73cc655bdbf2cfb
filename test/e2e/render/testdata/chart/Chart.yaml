apiVersion: v2
name: baseline
description: The benchmarks' pool as a Helm chart. It checks nothing, and has no helpers to slow it down.
version: 1.0.0
