// Command jumpset turns Jumpstarter ExporterSets into manifests for Argo CD.
// It holds flags, printing and exit codes, and no logic of its own.
package main

import (
	"context"
	"os"
)

func main() {
	os.Exit(run(context.Background(), os.Args, os.Stdin, os.Stdout, os.Stderr))
}
