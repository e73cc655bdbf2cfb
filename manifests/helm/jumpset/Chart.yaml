apiVersion: v2
name: jumpset
description: The jumpset watcher for one Jumpstarter namespace, with its admission policies and monitoring
type: application
# A release sets this; see hack/dist.sh.
version: 0.0.0
kubeVersion: ">=1.30.0-0"
