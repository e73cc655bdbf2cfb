package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/jumpset/jumpset/cmd/jumpset/internal/overlays"
	"github.com/jumpset/jumpset/cmd/jumpset/internal/scaffold"
	"github.com/jumpset/jumpset/render"
)

const placeholderRepo = "https://git.example.com/lab.git"

func newInitCommand() *cobra.Command {
	var pool scaffold.Pool
	cmd := &cobra.Command{
		Use:   "init (DIR | --path PATH [DIR])",
		Short: "Write a working pool and its ApplicationSet",
		Long: `Init writes a pool to DIR/pool, and the AppProject and ApplicationSet that sync it to
DIR/argocd. It overwrites nothing, so you can run it again after an interruption.

With --path it writes only DIR/argocd, for a folder or an overlay that already has
pools. DIR is then apps/NAME in the repository, unless you give it.`,
		Example: `  jumpset init pools/fedora
  jumpset init pools/fedora --repo https://git.example.com/lab.git --target-cluster virt-east
  jumpset init --path overlays/prod`,
		Args: cobra.MaximumNArgs(1),
	}
	flags := cmd.Flags()
	path := flags.String("path", "", "an existing folder or overlay to write the Applications for")
	flags.StringVar(&pool.Name, "name", "", "name of the pool or the Applications (default: that of DIR, or else of PATH)")
	flags.StringVarP(&pool.Namespace, "namespace", "n", "jumpstarter-lab",
		"Jumpstarter's namespace on the management cluster")
	flags.StringVar(&pool.TargetNamespace, "target-namespace", "my-vms", "namespace of the VMs on the target cluster")
	flags.StringVar(&pool.TargetCluster, "target-cluster", "kubevirt", "name of the target cluster in Argo CD")
	flags.StringVar(&pool.ArgoNamespace, "argocd-namespace", "argocd", "Argo CD's namespace")
	flags.StringVar(&pool.Repo, "repo", "", "URL of the Git repository (default: that of the remote origin)")
	cmd.MarkFlagsMutuallyExclusive("path", "target-namespace")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		dir := cmp.Or(args...)
		if dir == "" && *path == "" {
			return errors.New("give a DIR for a new pool, or --path for existing ones")
		}
		absolute, err := filepath.Abs(cmp.Or(*path, dir))
		if err != nil {
			return err
		}
		repository := scaffold.RepositoryOf(cmd.Context(), absolute)
		named, err := filepath.Abs(cmp.Or(dir, *path))
		if err != nil {
			return err
		}
		pool.Name = cmp.Or(pool.Name, scaffold.NameFor(named))
		pool.Repo = cmp.Or(pool.Repo, repository.URL, placeholderRepo)
		switch {
		case *path != "":
			pool.Path = repository.PathOf(absolute)
			if dir, err = adopt(cmd, &pool, repository, *path, dir); err != nil {
				return err
			}
		case repository.Root == "":
			pool.Path = scaffold.PoolDir
			fmt.Fprintf(cmd.ErrOrStderr(),
				"%s is in no Git repository, so the Applications take it to become the root of one.\n", dir)
		default:
			pool.Path = repository.PathOf(filepath.Join(absolute, scaffold.PoolDir))
		}
		return writeScaffold(cmd.ErrOrStderr(), dir, pool)
	}
	return cmd
}

// adopt renders an existing path as its Applications will, and returns where to write those.
func adopt(cmd *cobra.Command, pool *scaffold.Pool, repository scaffold.Repository, path, dir string) (string, error) {
	if repository.Root == "" {
		return "", faultError{
			fmt.Errorf("%s is in no Git repository, and Argo CD needs its place in one; run `git init` at the top",
				path),
		}
	}
	input := overlays.Input{Paths: []string{path}, Options: render.Options{Strict: true}}
	result, err := input.Whole()
	if err == nil && result.Findings.HasErrors() {
		input.Options.Namespace, pool.Unplaced = pool.Namespace, true
		result, err = input.Whole()
	}
	if err := cmp.Or(err, reportFindings(cmd.ErrOrStderr(), result.Findings)); err != nil {
		return "", err
	}
	pool.Adopt(result)

	dir = cmp.Or(dir, filepath.Join(repository.Root, "apps", pool.Name))
	written, err := filepath.Abs(filepath.Join(dir, "argocd"))
	if err != nil {
		return "", err
	}
	if strings.HasPrefix(written+string(filepath.Separator),
		filepath.Join(repository.Root, pool.Path)+string(filepath.Separator)) {
		return "", fmt.Errorf("%s is inside %s, so the Applications would sync themselves; give a DIR outside it",
			filepath.Join(dir, "argocd"), path)
	}
	return dir, nil
}

func writeScaffold(stderr io.Writer, dir string, pool scaffold.Pool) error {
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
	if fmt.Fprintln(stderr); !pool.Existing {
		fmt.Fprintf(stderr, "See what it makes:\n  jumpset render -f %s\n", filepath.Join(dir, scaffold.PoolDir))
	}
	if pool.Repo == placeholderRepo {
		fmt.Fprintf(stderr, "There is no remote origin: replace %s in %s with your repository's URL.\n",
			placeholderRepo, argocd)
	}
	fmt.Fprintf(stderr, "Commit and push, then hand it to Argo CD:\n  kubectl apply -f %s\n", argocd)
	return nil
}
