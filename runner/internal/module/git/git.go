// Package git is the git module, which drives the host's own git.
package git

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
	"playhead/runner/lib/shlex"
)

// Modules lists the family.
var Modules = []*host.Module{module}

type options struct {
	Repo            string   `opt:"repo|name,required" help:"The repository's URL or path."`
	Dest            string   `opt:"dest,path" help:"The directory of the checkout. Required unless clone is false."`
	Version         string   `opt:"version" default:"HEAD" help:"A branch, tag or commit."`
	Remote          string   `opt:"remote" default:"origin" help:"The remote's name."`
	Refspec         string   `opt:"refspec" help:"More to fetch, for a commit that no branch or tag reaches."`
	Reference       string   `opt:"reference" help:"A local repository to borrow objects from."`
	Depth           int      `opt:"depth" help:"Fetch only this many commits."`
	SingleBranch    bool     `opt:"single_branch" help:"Clone only the history of version."`
	Bare            bool     `opt:"bare" help:"Keep no working tree."`
	SeparateGitDir  string   `opt:"separate_git_dir,path" help:"Keep the repository here instead of in dest/.git."`
	Clone           bool     `opt:"clone" default:"true" help:"If false, a missing checkout is not made."`
	Update          bool     `opt:"update" default:"true" help:"If false, a checkout that exists is left as it is."`
	Force           bool     `opt:"force" help:"Discard changes to tracked files, and follow tags that have moved."`
	Recursive       bool     `opt:"recursive" default:"true" help:"Check out the submodules too."`
	TrackSubmodules bool     `opt:"track_submodules" help:"Move submodules to the tip of their branch."`
	VerifyCommit    bool     `opt:"verify_commit" help:"Require a good GPG signature on version."`
	Allowlist       []string `opt:"gpg_allowlist|gpg_whitelist" help:"The fingerprints that may have made that signature."`
	AcceptHostKey   bool     `opt:"accept_hostkey" help:"Do not check the server's SSH key."`
	AcceptNewKey    bool     `opt:"accept_newhostkey" help:"Accept the SSH key of a server that is not yet known."`
	KeyFile         string   `opt:"key_file,path" help:"The SSH key to use, on the host."`
	SSHOptions      string   `opt:"ssh_opts" help:"More options for ssh."`
	Executable      string   `opt:"executable,path,nullable" default:"git" help:"The git to run."`
	Umask           any      `opt:"umask" help:"The umask for what git writes, in octal and in quotes."`
	Archive         string   `opt:"archive,path" help:"Also export the tree to this .zip, .tar, .tar.gz or .tgz file."`
	ArchivePrefix   string   `opt:"archive_prefix" help:"What to put before each name in that archive."`
}

// checkout is one run of the module.
type checkout struct {
	*host.Call
	*options
	program []string
	env     []string
}

var module = host.Define(spec.Spec{
	Name: "git", Summary: "Keep a checkout of a git repository at a version.", CheckMode: true, DiffMode: true,
	Note:   "With a git older than 2.15 the task is handed to Ansible's module.",
	Traits: spec.CanPredict,
}, func(c *host.Call, o *options) error {
	g := &checkout{Call: c, options: o}
	if err := g.prepare(); err != nil {
		return err
	}
	if g.tooOld() {
		return host.HandOver("git")
	}
	c.Touched = true // it fetches
	var before any
	var after string
	var err error
	if g.exists() {
		old := g.head()
		before = old
		after, err = g.update(old)
	} else {
		after, err = g.create()
	}
	c.Set("before", before)
	if err != nil {
		return err
	}
	c.Set("after", after)
	if before != after {
		c.Changed = true
		g.addDiff(before, after)
	}
	if c.Check && o.Update {
		return nil // the checkout is not yet what would be exported
	}
	return g.export()
})

func (g *checkout) prepare() error {
	if parsed, err := url.Parse(g.Repo); err == nil {
		password, _ := parsed.User.Password()
		g.Hide(password)
	}
	switch {
	case g.Dest == "" && g.Clone:
		return errors.New("dest is required unless clone is false")
	case g.AcceptHostKey && g.AcceptNewKey:
		return errors.New("parameters are mutually exclusive: accept_hostkey|accept_newhostkey")
	case g.ArchivePrefix != "" && g.Archive == "":
		return errors.New("archive_prefix needs archive")
	case g.Bare && g.SeparateGitDir != "":
		return errors.New("parameters are mutually exclusive: separate_git_dir|bare")
	}
	if err := host.Operands("the repo, version, remote or refspec", g.Repo, g.Version, g.Remote, g.Refspec); err != nil {
		return err
	}
	g.Repo = g.ExpandHome(g.Repo)
	if strings.HasPrefix(g.Repo, "/") {
		g.Repo = "file://" + g.Repo // git ignores depth for a plain path
	}
	var umask *string
	if text, isText := g.Umask.(string); isText {
		umask = &text
	} else if g.Umask != nil {
		return fmt.Errorf("umask %v must be octal text; write it in quotes, as in \"0022\"", g.Umask)
	}
	var err error
	if g.program, err = host.WithUmask(umask, cmp.Or(g.Executable, "git")); err != nil {
		return err
	}
	g.env = g.environment()
	if g.Dest == "" {
		return nil
	}
	if g.Dest, err = filepath.Abs(g.Dest); err == nil {
		_, err = g.Lock(filepath.Dir(g.Dest))
	}
	return err
}

func (g *checkout) environment() []string {
	ssh := strings.TrimSpace(g.Getenv("GIT_SSH_OPTS") + " " + g.SSHOptions)
	if g.AcceptHostKey {
		ssh += " -o StrictHostKeyChecking=no"
	} else if g.AcceptNewKey {
		ssh += " -o StrictHostKeyChecking=accept-new"
	}
	if g.KeyFile != "" {
		ssh += " -o IdentitiesOnly=yes -i " + shlex.Quote(host.RealPath(g.KeyFile))
	}
	env := []string{"GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0"} // so that status writes nothing
	if ssh != "" {                                                   // otherwise the repository's core.sshCommand stays in force
		env = append(env, "GIT_SSH_COMMAND="+cmp.Or(g.Getenv("GIT_SSH"), g.Getenv("GIT_SSH_COMMAND"), "ssh")+" "+ssh+" -o BatchMode=yes")
	}
	return env
}

func (g *checkout) command(args []string) host.Command {
	command := host.Command{Args: slices.Concat(g.program, args), Env: g.env}
	if g.exists() {
		command.Dir = g.Dest
	}
	return command
}

// git runs a command that must succeed.
func (g *checkout) git(args ...string) (string, error) {
	out, err := g.Must(g.command(args))
	if err != nil {
		return "", fmt.Errorf("git %s failed: %w", args[0], err)
	}
	return strings.TrimSpace(out.Stdout), nil
}

// ask runs a command whose failure is an answer, and returns "" for that.
func (g *checkout) ask(args ...string) string {
	out, err := g.Run(g.command(args))
	if err != nil || out.Status != 0 {
		return ""
	}
	return strings.TrimSpace(out.Stdout)
}

// tooOld is true of a git that lacks some of the options used here, or would ignore GIT_SSH_COMMAND.
func (g *checkout) tooOld() bool {
	var major, minor int
	_, err := fmt.Sscanf(g.ask("--version"), "git version %d.%d", &major, &minor)
	return err == nil && (major < 2 || major == 2 && minor < 15)
}

func (g *checkout) exists() bool {
	return g.Dest != "" && host.Exists(g.Dest+host.Either(g.Bare, "/config", "/.git"))
}

func (g *checkout) head() string { return g.ask("rev-parse", "--verify", "-q", "HEAD") }

func (g *checkout) addDiff(before any, after string) {
	old, wasThere := before.(string)
	switch {
	case !g.Diff:
	case !wasThere:
		g.AddDiff(host.Diff{Prepared: ">> Newly checked out " + after})
	default:
		g.AddDiff(host.Diff{Prepared: cmp.Or(g.ask("diff", old, after, "--"), ">> From "+old+" to "+after)})
	}
}
