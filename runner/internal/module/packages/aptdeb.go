package packages

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/web"
)

// installFiles installs the files of the option deb. Ansible does that with dpkg, so apt-get is held to what dpkg would do.
func (a *aptRun) installFiles() error {
	a.SetAll(host.Fields{"stdout": "", "stderr": ""})
	var paths, replaced []string
	for path := range strings.SplitSeq(a.Deb, ",") {
		path, err := a.debFile(path)
		if err != nil {
			return err
		}
		control, err := a.Tool("dpkg-deb", "--field", path, "Package", "Version", "Architecture", "Replaces")
		if err != nil || len(paragraphs(control)) == 0 {
			return fmt.Errorf("%s is not a Debian package: %w", a.Deb, err)
		}
		offered := paragraphs(control)[0]
		present := a.status.find(offered.field("Package") + ":" + offered.field("Architecture"))
		if present.installed() && present.field("Version") == offered.field("Version") {
			continue
		}
		paths = append(paths, path)
		replaced = append(replaced, offered.names("Replaces")...)
		a.ChangeHeld = a.ChangeHeld || strings.HasPrefix(present.field("Status"), "hold ")
	}
	if len(paths) == 0 {
		return nil
	}
	a.Autoremove = false
	a.NoRemove = false
	a.Recommends = cmp.Or(a.Recommends, new(false))
	err := a.refuseRemovals(paths, replaced)
	if err == nil {
		return a.get(append([]string{"install"}, paths...)...)
	}
	if !a.Force {
		return err
	}
	return a.forceInstall(paths)
}

// refuseRemovals fails if apt-get would make room for the files by removing a package that they do not replace.
func (a *aptRun) refuseRemovals(paths, replaced []string) error {
	plan, err := a.Must(host.Command{Args: slices.Concat(a.flags("install"), []string{"--simulate", "install"}, paths), Env: aptEnvironment})
	if err != nil {
		return err
	}
	for _, words := range host.Rows(plan.Stdout, 2) {
		if (words[0] == "Remv" || words[0] == "Purg") && !slices.Contains(replaced, words[1]) {
			return fmt.Errorf("%s conflicts with what is installed: it would remove %s", a.Deb, words[1])
		}
	}
	return nil
}

func (a *aptRun) forceInstall(paths []string) error {
	a.Unset("rc")
	args := host.Args{"dpkg", "--force-all"}
	for option := range strings.SplitSeq(a.DpkgOptions, ",") {
		args.If(option != "", "--"+option)
	}
	a.Changed = true
	_, err := a.run(args, append([]string{"--install"}, paths...)...)
	return err
}

// debFile returns a path that apt-get takes for a file: absolute, and ending in .deb.
func (a *aptRun) debFile(path string) (_ string, err error) {
	if strings.Contains(path, "://") {
		if path, err = web.Download(a.Call, path, true); err != nil {
			return "", err
		}
	}
	if path, err = filepath.Abs(path); err != nil || strings.HasSuffix(path, ".deb") {
		return path, err
	}
	dir, err := a.TempDir()
	if err != nil {
		return "", err
	}
	return dir + "/package.deb", os.Symlink(path, dir+"/package.deb")
}
