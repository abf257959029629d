package action

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/transport"
	"playhead/runner/lib/shlex"
	"playhead/templating"
)

type scriptOptions struct {
	FreeForm   string `opt:"_raw_params"`
	Cmd        string `opt:"cmd" help:"The script on the controller and its arguments, if they are not given as free-form text."`
	Chdir      string `opt:"chdir" help:"The directory to run it in, as an absolute path."`
	Creates    string `opt:"creates" help:"A path on the host. If it exists, the script is not run."`
	Removes    string `opt:"removes" help:"A path on the host. Unless it exists, the script is not run."`
	Executable string `opt:"executable" help:"The program that runs the script."`
	Decrypt    bool   `opt:"decrypt" default:"true" help:"Decrypt the script if it is vaulted."`
}

var scriptModule = spec.Declare[scriptOptions](spec.Spec{
	Name: "script", Summary: "Run one of the controller's scripts on the host, with no agent.", CheckMode: true,
	Note:   "Check mode skips it unless creates or removes is given.",
	Traits: spec.RunsCommand,
})

// These statuses of the guards are none that a shell gives by itself.
const (
	createsExists  = 81
	removesMissing = 82
)

var firstWord = regexp.MustCompile(`^\s*(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|\S)+`)

func script(ctx context.Context, t *Task, o *scriptOptions) (*templating.Dict, error) {
	line := cmp.Or(o.FreeForm, o.Cmd)
	words, err := shlex.Split(line)
	switch {
	case err != nil:
		return nil, fmt.Errorf("cannot split the script's line into words: %w", err)
	case len(words) == 0 || o.FreeForm != "" && o.Cmd != "":
		return nil, errors.New("name the script in one way: as free-form text or as cmd")
	case o.Chdir != "" && !filepath.IsAbs(o.Chdir):
		return nil, fmt.Errorf("chdir %s must be an absolute path", o.Chdir)
	case t.Async > 0:
		return nil, errors.New("async is not supported for script")
	}
	if result, err := o.guard(ctx, t); result != nil || err != nil {
		return result, err
	}
	path, err := t.Templar.FindFile("files", words[0])
	if err != nil {
		return nil, err
	}
	if t.Check && o.Creates+o.Removes == "" {
		return skipped("script supports check mode only with creates or removes"), nil
	} else if t.Check {
		return templating.DictOf("changed", true), nil
	}
	file, err := t.offerFile(path, o.Decrypt)
	if err != nil {
		return nil, err
	}
	directory, err := upload(ctx, t, o.launcher(t, file.name, line[len(firstWord.FindString(line)):]), file)
	if err != nil {
		return nil, err
	}
	result, err := t.runRaw(ctx, "/bin/sh "+shlex.Quote(directory+"/.launch"))
	if ctx.Err() != nil {
		// The launcher removes its directory, but may not have started.
		brief, stop := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		defer stop()
		_, _ = t.shell(brief, "rm -rf "+shlex.Quote(directory))
	}
	return result, err
}

// guard returns a result if creates or removes says that the work is already done.
func (o *scriptOptions) guard(ctx context.Context, t *Task) (*templating.Dict, error) {
	tests := ""
	if o.Creates != "" {
		tests += fmt.Sprintf("test -e %s && exit %d; ", shlex.Quote(o.Creates), createsExists)
	}
	if o.Removes != "" {
		tests += fmt.Sprintf("test -e %s || exit %d; ", shlex.Quote(o.Removes), removesMissing)
	}
	if tests == "" {
		return nil, nil
	}
	out, err := t.Link.Raw(ctx, "/bin/sh -c "+shlex.Quote(tests+"exit 0"), nil, transport.Streams{})
	switch out.Status {
	case createsExists:
		return skipped(o.Creates + " exists, matching creates option"), err
	case removesMissing:
		return skipped(o.Removes + " does not exist, matching removes option"), err
	}
	return nil, err
}

// launcher is a second script, which keeps the environment off command lines and removes both.
func (o *scriptOptions) launcher(t *Task, name, arguments string) string {
	// sudo follows a hang-up with SIGTERM at once, which must not cut the removal short.
	text := `clean() { trap "" HUP INT TERM PIPE; rm -rf "${0%/*}"; }; trap clean EXIT; trap 'clean; exit 129' HUP INT TERM PIPE` + "\n(\n"
	if o.Chdir != "" {
		text += "cd " + shlex.Quote(o.Chdir) + " || exit\n"
	}
	for name, value := range t.Env {
		text += "export " + shlex.Quote(name+"="+value) + "\n"
	}
	return text + o.Executable + ` "${0%/*}"/` + shlex.Quote(name) + arguments + "\n)\n"
}

// receiver makes a private directory, in the home if it can since /tmp is often noexec. It reads the
// launcher as one line of printf's escapes, and then the script, which must be whole.
const receiver = `umask 077; for p in "$HOME" "${TMPDIR:-/tmp}" /tmp; do d="$p/$1"; test -O "$p" -o -k "$p" && mkdir "$d" 2>/dev/null && break; d=; done; ` +
	`trap 'rm -rf "$d"; exit 1' HUP TERM PIPE; ` +
	`test -n "$d" && read -r line && printf "$line" >"$d/.launch" && cat >"$d/$2" && test $(wc -c <"$d/$2") -eq $3 && ` +
	`chmod 700 "$d/$2" && printf "\n%s" "$d" || { rm -rf "$d"; exit 1; }`

func upload(ctx context.Context, t *Task, launcher string, file offer) (directory string, err error) {
	content, err := file.open()
	if err != nil {
		return "", err
	}
	defer content.Close()
	var escaped strings.Builder
	for _, b := range []byte(launcher) {
		fmt.Fprintf(&escaped, `\%03o`, b)
	}
	line := "/bin/sh -c " + shlex.Quote(receiver) + " sh .playhead-" + rand.Text() + " " + shlex.Quote(file.name) + fmt.Sprint(" ", file.size)
	out, err := t.Link.Raw(ctx, line, io.MultiReader(strings.NewReader(escaped.String()+"\n"), content), transport.Streams{})
	if err != nil {
		return "", err
	}
	if out.Status != 0 {
		return "", fmt.Errorf("cannot put %s in the home or a temporary directory of the host: %s", file.name, out.Stderr)
	}
	return lastLine(string(out.Stdout)), nil
}

// scriptFile gives the file that a script task names, unless the task itself will say what is wrong with it.
func (t *Task) scriptFile() []offer {
	words, _ := shlex.Split(cmp.Or(textOf(t.Args, "_raw_params"), textOf(t.Args, "cmd")))
	if len(words) == 0 {
		return nil
	}
	file, err := t.offerNamed(words[0], false)
	if err != nil {
		return nil
	}
	return []offer{file}
}
