package git

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"playhead/runner/internal/module/host"
)

// target is what the version names in the repository.
type target struct {
	commit string
	branch string // empty for a tag or a commit
	isTag  bool
}

// locate asks the repository about the version. HEAD is the checkout's own branch, if it is on one.
func (g *checkout) locate() (target, error) {
	name := g.Version
	checksNothingOut := g.Bare && g.Clone && g.Depth == 0 && !g.SingleBranch && !g.Check
	if name == "" && !checksNothingOut {
		return target{}, host.EmptyOption("version")
	}
	if name == "HEAD" && g.exists() && !g.Bare {
		name = cmp.Or(g.ask("symbolic-ref", "-q", "--short", "HEAD"), name)
	}
	listing, err := g.git("ls-remote", "--symref", "--", g.Repo, "HEAD", "refs/heads/"+name, "refs/tags/"+name, "refs/tags/"+name+"^{}")
	if err != nil {
		return target{}, err
	}
	refs, defaultBranch := map[string]string{}, ""
	for _, line := range host.Lines(listing) {
		value, ref, _ := strings.Cut(line, "\t")
		if branch, symbolic := strings.CutPrefix(value, "ref: refs/heads/"); !symbolic {
			refs[ref] = value
		} else if ref == "HEAD" {
			defaultBranch = branch
		}
	}
	switch {
	case name == "HEAD":
		return target{commit: refs["HEAD"], branch: defaultBranch}, nil
	case refs["refs/heads/"+name] != "":
		return target{commit: refs["refs/heads/"+name], branch: name}, nil
	case refs["refs/tags/"+name] != "":
		return target{commit: cmp.Or(refs["refs/tags/"+name+"^{}"], refs["refs/tags/"+name]), isTag: true}, nil
	case g.Version == "HEAD":
		return target{}, fmt.Errorf("the checkout is on the branch %s, which %s does not have: give a version", name, g.Repo)
	}
	return target{commit: name}, nil
}

func (t target) named() bool { return t.branch != "" || t.isTag }

func (g *checkout) create() (after string, err error) {
	t, err := g.locate()
	if err != nil || g.Check || !g.Clone {
		return t.commit, err
	}
	args := host.Args{"clone", host.Either(g.Bare, "--bare", "--origin="+g.Remote)}
	if g.Depth > 0 && (t.named() || g.Refspec != "") {
		args = append(args, "--depth="+strconv.Itoa(g.Depth))
	} else if g.Depth > 0 {
		g.Warn("depth is ignored, since version is neither a branch nor a tag, and there is no refspec")
	}
	args.If(g.SingleBranch, "--single-branch")
	args.If((g.Depth > 0 && g.Refspec == "" || g.SingleBranch) && t.named() && g.Version != "HEAD", "--branch="+g.Version)
	args.Value("--reference=", g.Reference)
	args.Value("--separate-git-dir=", g.SeparateGitDir)
	if _, err := g.git(append(args, "--", g.Repo, g.Dest)...); err != nil {
		return "", err
	}
	if g.Bare && g.Remote != "origin" {
		_, err = g.git("remote", "add", g.Remote, g.Repo)
	}
	if err == nil && g.Refspec != "" {
		err = g.fetch(t)
	}
	if err != nil {
		return "", err
	}
	return g.moveTo(t)
}

func (g *checkout) update(before string) (after string, err error) {
	if err := g.relocate(); err != nil || !g.Update {
		return before, err
	}
	if before == "" {
		// This reports why, unless the repository merely has no commit yet.
		if _, err := g.git("rev-parse", "--git-dir"); err != nil {
			return "", err
		}
	}
	modified := ""
	if !g.Bare { // a status that fails must not pass for a clean one, since checkout would then discard the changes
		if modified, err = g.git("status", "--porcelain", "--untracked-files=no"); err != nil {
			return "", err
		}
	}
	if modified != "" {
		if !g.Force {
			return "", fmt.Errorf("local modifications exist in %s; force: true would discard them", g.Dest)
		}
		g.Changed = true
		g.Set("msg", "Local modifications exist in the destination: "+g.Dest)
	}
	present := g.ask("config", "--get", "remote."+g.Remote+".url")
	if present == "" {
		return "", fmt.Errorf("the checkout in %s has no remote named %q", g.Dest, g.Remote)
	}
	moved := strings.TrimRight(present, "/") != strings.TrimRight(g.Repo, "/")
	g.Set("remote_url_changed", moved)
	g.Changed = g.Changed || moved
	t, err := g.locate()
	if err != nil {
		return "", err
	}
	if g.Check && !g.Probe && g.Changed && !moved {
		g.Changed = false // Ansible's check mode counts only a new URL or commit
		g.Warn("a real run would discard the local modifications in %s, or move its repository to separate_git_dir", g.Dest)
	}
	if g.Check {
		if !t.named() && strings.HasPrefix(before, t.commit) {
			return before, nil
		}
		return t.commit, nil
	}
	if modified != "" {
		_, err = g.git("reset", "--hard", "HEAD")
	}
	if err == nil && moved {
		_, err = g.git("remote", "set-url", g.Remote, g.Repo)
	}
	if err == nil {
		err = g.fetch(t)
	}
	if err != nil {
		return "", err
	}
	return g.moveTo(t)
}

// relocate moves the repository to separate_git_dir.
func (g *checkout) relocate() error {
	if g.SeparateGitDir == "" {
		return nil
	}
	present, wanted := g.ask("rev-parse", "--absolute-git-dir"), host.RealPath(g.SeparateGitDir)
	if present == wanted {
		return nil
	}
	g.Changed = true
	g.SetAll(host.Fields{"git_dir_before": present, "git_dir_now": wanted})
	if g.Check {
		return nil
	}
	if _, err := os.Lstat(wanted); err == nil {
		return fmt.Errorf("separate_git_dir %s already exists", wanted)
	}
	_, err := g.git("init", "--separate-git-dir="+wanted)
	return err
}

func (g *checkout) fetch(t target) error {
	branches := host.Either(g.Bare, "refs/heads/", "refs/remotes/"+g.Remote+"/")
	args := host.Args{"fetch"}
	args.If(g.Force, "--force")
	var refspecs host.Args
	refspecs.If(g.Refspec != "", g.Refspec)
	refspecs.If(t.branch != "", "+refs/heads/"+t.branch+":"+branches+t.branch)
	switch {
	case g.Depth > 0 && t.isTag:
		args, refspecs = append(args, "--depth="+strconv.Itoa(g.Depth)), append(refspecs, "+refs/tags/"+g.Version+":refs/tags/"+g.Version)
	case g.Depth > 0 && refspecs != nil:
		args = append(args, "--depth="+strconv.Itoa(g.Depth))
	case g.SingleBranch && t.named():
		args = append(args, "--tags")
	default:
		args, refspecs = append(args, "--tags"), append(refspecs, "+refs/heads/*:"+branches+"*")
		if !t.named() && g.ask("rev-parse", "--is-shallow-repository") == "true" && g.ask("rev-parse", "--verify", "-q", t.commit+"^{commit}") == "" {
			args = append(args, "--unshallow")
		}
	}
	_, err := g.git(slices.Concat(args, []string{"--", g.Remote}, refspecs)...)
	return err
}

// moveTo checks the version out, once its signature has passed, and returns the commit.
func (g *checkout) moveTo(t target) (string, error) {
	revision := g.Version
	if t.branch != "" && !g.Bare {
		revision = "refs/remotes/" + g.Remote + "/" + t.branch
	}
	if g.VerifyCommit {
		if err := g.verify(revision, t.isTag); err != nil {
			return "", err
		}
	}
	if g.Bare || t.commit == "" {
		return g.head(), nil
	}
	args := []string{"checkout", "--force", revision, "--"}
	switch {
	case t.branch == "":
	case g.Depth > 0 || g.ask("rev-parse", "--verify", "-q", "refs/heads/"+t.branch) != "":
		args = []string{"checkout", "--force", "-B", t.branch, revision, "--"}
	default: // as in Ansible, a branch that is new here does not overwrite files that git does not track
		args = []string{"checkout", "-b", t.branch, revision, "--"}
	}
	if _, err := g.git(args...); err != nil {
		return "", err
	}
	return g.head(), g.updateSubmodules()
}

func (g *checkout) verify(revision string, isTag bool) error {
	verb := "verify-commit"
	if isTag && g.ask("cat-file", "-t", revision) == "tag" {
		verb = "verify-tag"
	}
	out, err := g.Must(g.command([]string{verb, "--raw", revision}))
	if err != nil {
		return fmt.Errorf("the signature of %s is not good: %w", g.Version, err)
	}
	for _, words := range host.Rows(out.Stderr, 3) {
		// The last word is the primary key's fingerprint.
		if words[1] == "VALIDSIG" && slices.Contains(g.Allowlist, words[len(words)-1]) {
			return nil
		}
	}
	if len(g.Allowlist) > 0 {
		return errors.New("the key that signed " + g.Version + " is not in gpg_allowlist")
	}
	return nil
}

func (g *checkout) updateSubmodules() error {
	if !g.Recursive || !host.Exists(g.Dest+"/.gitmodules") {
		return nil
	}
	before := g.ask("submodule", "status", "--recursive")
	outdated := slices.ContainsFunc(host.Lines(before), func(line string) bool { return strings.ContainsAny(line[:1], "-+U") })
	if !outdated && !g.TrackSubmodules {
		return nil // with force, an update would discard what has been changed in them
	}
	args := host.Args{"submodule", "update", "--init", "--recursive"}
	args.If(g.TrackSubmodules, "--remote")
	args.If(g.Force, "--force")
	if _, err := g.git("submodule", "sync", "--recursive"); err != nil {
		return err
	}
	if _, err := g.git(args...); err != nil {
		return err
	}
	if g.ask("submodule", "status", "--recursive") != before {
		g.Changed = true
		g.Set("submodules_changed", true)
	}
	return nil
}
