package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/jumpset/jumpset/cmd/jumpset/internal/scaffold"
)

const placeholderRepo = "https://git.example.com/lab.git"

func newInitCommand() *cobra.Command {
	var pool scaffold.Pool
	cmd := &cobra.Command{
		Use:   "init DIR",
		Short: "Write a working pool and its ApplicationSet",
		Long: `Write a pool to DIR/pool, and the AppProject and ApplicationSet that sync it to
DIR/argocd. It overwrites nothing, and finishes what an interrupted run began.`,
		Example: `  jumpset init fedora
  jumpset init pools/fedora --repo https://git.example.com/lab.git --target-cluster virt-east`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return initPool(cmd.ErrOrStderr(), args[0], pool) },
	}
	flags := cmd.Flags()
	flags.StringVar(&pool.Name, "name", "", "name of the pool (default: that of DIR)")
	flags.StringVarP(&pool.Namespace, "namespace", "n", "jumpstarter-lab", "Jumpstarter's namespace on the management cluster")
	flags.StringVar(&pool.TargetNamespace, "target-namespace", "my-vms", "namespace of the VMs on the target cluster")
	flags.StringVar(&pool.TargetCluster, "target-cluster", "kubevirt", "name of the target cluster in Argo CD")
	flags.StringVar(&pool.ArgoNamespace, "argocd-namespace", "argocd", "Argo CD's namespace")
	flags.StringVar(&pool.Repo, "repo", placeholderRepo, "URL of the Git repository that will hold DIR")
	return cmd
}

func initPool(stderr io.Writer, dir string, pool scaffold.Pool) error {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	pool.Name = cmp.Or(pool.Name, scaffold.NameFor(absolute))
	pool.Path = scaffold.PathFor(absolute)
	if err := pool.Check(); err != nil {
		return err
	}
	paths, err := scaffold.Write(dir, pool)
	if errors.Is(err, fs.ErrExist) {
		return faultError{err}
	} else if err != nil {
		return err
	}
	for _, path := range paths {
		fmt.Fprintln(stderr, "wrote", path)
	}
	argocd := filepath.Join(dir, "argocd")
	fmt.Fprintf(stderr, "\nSee what it makes:\n  jumpset render -f %s\n", filepath.Join(dir, scaffold.PoolDir))
	if pool.Repo == placeholderRepo {
		fmt.Fprintf(stderr, "Replace %s in %s with your repository's URL.\n", placeholderRepo, argocd)
	}
	fmt.Fprintf(stderr, "Commit and push, then hand it to Argo CD:\n  kubectl apply -f %s\n", argocd)
	return nil
}
