// Package backup zips what git could not give back.
package backup

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/git"
)

// bundleFolder holds the bundles in the zip, each under its repository's path in the project.
const bundleFolder = ".keepfs-backup"

// Plan is what a backup of a project would hold.
type Plan struct {
	git.Summary
	// Missed says what could not be read, and so is not in the backup.
	Missed []error

	project string
	files   []file
	bundles []bundle
}

type file struct {
	name string // in the zip
	git.Item
}

type bundle struct {
	name   string // in the zip
	folder string // of the repository, in the project
	repo   git.Repo
}

// NewPlan looks through the project at the absolute, physical path. Only the end of ctx is an error.
func NewPlan(ctx context.Context, project string) (*Plan, error) {
	p := &Plan{project: project}
	bundled := map[string]bool{}
	if repo, ok := git.Find(project); ok && repo.Root != project {
		p.miss(p.addRepository(ctx, repo, "", bundled)) // the project is a part of it
	}
	var gitDirs []string
	scanner := git.Scanner{Project: project}
	for item, err := range scanner.Items(ctx, project) {
		if err != nil {
			p.miss(err)
			continue
		}
		name := strings.TrimPrefix(filepath.ToSlash(item.Path[len(project):]), "/")
		switch {
		case item.Kind != git.Repository:
			p.files = append(p.files, file{name, item})
			p.miss(p.Add(ctx, item))
		case path.Base(name) == ".git":
			repo, _ := git.Find(filepath.Dir(item.Path))
			p.miss(p.addRepository(ctx, repo, path.Dir(name), bundled))
		default:
			gitDirs = append(gitDirs, name)
		}
	}
	for _, b := range p.bundles {
		p.miss(p.addLargeFiles(ctx, b))
	}
	// These get a bundle of their own only if no working tree's has their commits.
	for _, name := range gitDirs {
		if dir := filepath.Join(project, name); !bundled[dir] {
			p.miss(p.addRepository(ctx, git.OfGitDir(dir), strings.TrimPrefix(name, "."), bundled))
		}
	}
	p.foldJournals()
	p.makeWayForBundles()
	return p, ctx.Err()
}

// addLargeFiles plans the Git LFS files of unpushed commits, of which b holds only pointers.
func (p *Plan) addLargeFiles(ctx context.Context, b bundle) error {
	names, err := b.repo.UnpushedLFS(ctx)
	for _, name := range names {
		f := file{name: path.Join(b.folder, name)}
		f.Path, f.Kind = filepath.Join(p.project, f.name), git.Edited
		if info, err := os.Lstat(f.Path); err == nil && !slices.ContainsFunc(p.files, func(other file) bool { return other.name == f.name }) {
			f.Info = info
			p.files = append(p.files, f)
			p.miss(p.Add(ctx, f.Item))
		}
	}
	return err
}

// makeWayForBundles renames the bundles that unzipping an earlier backup left in the project.
func (p *Plan) makeWayForBundles() {
	for _, b := range p.bundles {
		if i := slices.IndexFunc(p.files, func(f file) bool { return f.name == b.name }); i >= 0 {
			p.files[i].name += p.files[i].Info.ModTime().Format(".2006-01-02-150405")
		}
	}
}

// addRepository plans a bundle, unless another worktree's holds the same commits.
func (p *Plan) addRepository(ctx context.Context, repo git.Repo, folder string, bundled map[string]bool) error {
	objects, err := repo.CommonDir(ctx)
	if err != nil {
		return err
	}
	if _, detached := repo.Query(ctx, "symbolic-ref", "--quiet", "HEAD"); bundled[objects] && detached == nil {
		return nil
	}
	history, err := repo.History(ctx, "--tags") // git does not note whether a tag was pushed
	if err != nil || history == (git.History{}) {
		return err
	}
	if !bundled[objects] {
		p.Unpushed += history.Unpushed
		p.Stashes += history.Stashes
	}
	bundled[objects] = true
	p.bundles = append(p.bundles, bundle{path.Join(bundleFolder, folder, "unpushed.bundle"), folder, repo})
	return nil
}

func (p *Plan) miss(err error) {
	if err != nil {
		p.Missed = append(p.Missed, err)
	}
}

// Names lists what the zip would hold.
func (p *Plan) Names() []string {
	var names []string
	for _, f := range p.files {
		names = append(names, f.name)
	}
	for _, b := range p.bundles {
		names = append(names, b.name)
	}
	return names
}
