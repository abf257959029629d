package archive

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"playhead/runner/internal/module/host"
	"playhead/runner/lib/fnmatch"
)

type tarFile struct {
	c       *host.Call
	o       *Options
	program string
	path    string
	entries []string
}

func openTar(c *host.Call, o *Options, path, start string) (*tarFile, error) {
	for i, pattern := range o.Exclude {
		o.Exclude[i] = strings.TrimRight(pattern, "/") // with a slash, tar would match nothing
	}
	t := &tarFile{c: c, o: o, program: "tar", path: path}
	if c.Find("gtar") != "" {
		t.program = "gtar"
	}
	c.Set("handler", "TarArchive")
	if strings.HasPrefix(start, "\x1f\x8b") {
		c.Set("handler", "TgzArchive")
	}
	out, err := c.Run(t.command("--list", "--verbose", "--numeric-owner", "--quoting-style=c"))
	if err != nil {
		return nil, err
	}
	if out.Status != 0 || out.Stdout == "" {
		return nil, fmt.Errorf("%s is neither a zip file nor one that GNU tar can list here: %s", o.Src, strings.TrimSpace(out.Stderr))
	}
	var linked []string
	for _, line := range host.Lines(out.Stdout) {
		name, rest, err := nextQuoted(line)
		if err != nil {
			return nil, fmt.Errorf("tar listed an entry in an unknown form: %s", line)
		}
		if strings.HasPrefix(rest, "/") && name != "" { // a directory's slash is outside the quotes
			name += "/"
		}
		if target, _, err := nextQuoted(rest); err == nil && line[0] == 'h' {
			linked = append(linked, target)
		}
		if !slices.ContainsFunc(o.Exclude, func(pattern string) bool { return fnmatch.Match(pattern, name) }) {
			t.entries = append(t.entries, strings.TrimLeft(name, "/"))
		}
	}
	return t, o.confine(linked)
}

// nextQuoted reads the first of tar's C strings in a line.
func nextQuoted(line string) (text, rest string, err error) {
	line = strings.NewReplacer(`\\`, `\\`, `\?`, "?").Replace(line[max(strings.IndexByte(line, '"'), 0):])
	quoted, err := strconv.QuotedPrefix(line)
	if err != nil {
		return "", "", err
	}
	text, err = strconv.Unquote(quoted)
	return text, line[len(quoted):], err
}

func (t *tarFile) command(verb ...string) host.Command {
	args := slices.Concat(host.Args{t.program}, verb, host.Args{"-C", t.o.Dest, "--show-transformed-names"}, t.o.Extra)
	if verb[0] != "--list" {
		args.Value("--owner=", host.OrZero(t.o.Owner))
		args.Value("--group=", host.OrZero(t.o.Group))
		args.If(t.o.KeepNewer, "--keep-newer-files")
	}
	for _, pattern := range t.o.Exclude {
		args.Value("--exclude=", pattern)
	}
	return host.Command{Args: slices.Concat(args, host.Args{"-f", t.path, "--"}, t.o.Include), Dir: t.o.Dest}
}

func (t *tarFile) names() []string { return t.entries }

func (t *tarFile) unpack() error {
	out, err := t.c.Run(t.command("--diff"))
	if err != nil {
		return err
	}
	// What the task's own owner, group and mode decide is not the archive's business.
	signs := host.Args{"Mod time differs", "Size differs", "Contents differ", "Symlink differs", "Warning: Cannot stat: No such file or directory"}
	signs.If(host.OrZero(t.o.Owner) == "" && os.Getuid() == 0, "Uid differs")
	signs.If(host.OrZero(t.o.Group) == "" && os.Getuid() == 0, "Gid differs")
	signs.If(!t.o.HasMode(), "Mode differs")
	differences := slices.DeleteFunc(host.Lines(out.Stdout+out.Stderr), func(line string) bool {
		nameless := strings.HasPrefix(line, t.program+": : ") // a directory that --strip-components removed
		return nameless || !slices.ContainsFunc(signs, func(sign string) bool { return strings.HasSuffix(line, ": "+sign) })
	})
	if len(differences) == 0 {
		return nil
	}
	t.c.AddDiff(host.Diff{Prepared: host.JoinLines(differences)})
	extract := t.command("--extract")
	err = t.o.changeEntries(t.c, t.entries, func() (err error) {
		out, err = t.c.Must(extract)
		return err
	})
	t.c.Changed = true
	t.c.Set("extract_results", host.Fields{"cmd": extract.Args, "rc": out.Status, "out": out.Stdout, "err": out.Stderr})
	return err
}
