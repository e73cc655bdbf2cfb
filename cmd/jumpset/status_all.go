package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/safe"
	"github.com/jumpset/jumpset/watcher"
)

// statuses is the output of status -A -o json.
type statuses struct {
	Ready      bool              `json:"ready"`
	Namespaces []*watcher.Status `json:"namespaces"`
}

func statusEverywhere(ctx context.Context, out io.Writer, clusters clusterFlags, set, format string) error {
	namespaces, err := namespacesWithPools(ctx, clusters)
	if err != nil {
		return err
	}
	all := statuses{Ready: true}
	var verdict error
	for _, clusters.namespace = range namespaces {
		client, err := clusters.client(ctx)
		if err != nil {
			return err
		}
		status, err := client.Status(ctx, set)
		if err != nil {
			return err
		}
		if len(status.Pools) > 0 {
			all.Ready, all.Namespaces = all.Ready && status.Ready, append(all.Namespaces, status)
			verdict = cmp.Or(verdict, statusQuery{}.verdict(status))
		}
	}
	switch {
	case all.Namespaces == nil:
		return faultError{
			fmt.Errorf("no namespace has a %s; check --context", strings.TrimSpace("pool "+safe.Printable(set))),
		}
	case format == "json":
		return cmp.Or(writeIndented(out, all), verdict)
	}
	var text strings.Builder
	for _, status := range all.Namespaces {
		fmt.Fprintf(&text, "\n== %s\n", status.Namespace)
		_ = writeStatus(&text, status, time.Now()) // a Builder does not fail
	}
	_, err = io.WriteString(out, text.String()[1:])
	return cmp.Or(err, verdict)
}

func namespacesWithPools(ctx context.Context, clusters clusterFlags) ([]string, error) {
	management, err := clusters.open(clusters.context)
	if err != nil {
		return nil, err
	}
	found := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMapList"}}
	if err := management.List(ctx, found, client.HasLabels{contract.LabelReplica}); err != nil {
		return nil, fmt.Errorf("-A must list ConfigMaps in every namespace: %w", err)
	}
	namespaces := map[string]bool{}
	for _, configMap := range found.Items {
		namespaces[configMap.Namespace] = true
	}
	return slices.Sorted(maps.Keys(namespaces)), nil
}
