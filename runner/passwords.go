package runner

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"playhead/runner/internal/config"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

const prompt = "prompt"

func (r *Run) readPasswords() (err error) {
	settings, router := r.engine.Config, r.engine.Router
	source := func(ask, file config.Name) string {
		if settings.Flag(ask) && !r.options.Plan {
			return prompt
		}
		return settings.Path(file)
	}
	if router.Password, err = r.password("SSH password", source(config.AskPassword, config.PasswordFile), ""); err != nil {
		return err
	}
	if router.BecomePassword, err = r.password("BECOME password", source(config.AskBecomePassword, config.BecomePasswordFile), ""); err != nil {
		return err
	}
	if router.BecomePassword == "" && settings.Flag(config.AskBecomePassword) {
		router.BecomePassword = router.Password
	}

	ids := slices.Concat(settings.List(config.VaultIDs), r.options.VaultIDs)
	for _, file := range append(slices.Clone(r.options.VaultPasswordFiles), settings.Path(config.VaultPasswordFile)) {
		if file != "" {
			ids = append(ids, "default@"+file)
		}
	}
	if settings.Flag(config.AskVaultPassword) {
		ids = append(ids, prompt)
	}
	for _, id := range ids {
		label, source, labelled := strings.Cut(id, "@")
		what := "Vault password (" + label + ")"
		if !labelled || label == "default" {
			label, source, what = "default", strings.TrimPrefix(id, "default@"), "Vault password"
		}
		password, err := r.password(what, source, label)
		if err == nil && strings.TrimSpace(password) == "" {
			err = fmt.Errorf("%s: %s gave an empty one", what, source)
		}
		if err != nil {
			return err
		}
		r.engine.Env.Vault.AddPassword(label, []byte(strings.TrimSpace(password)))
	}
	return nil
}

// password gets one from the operator, a file, or a program's output. A program named *-client is told the label.
func (r *Run) password(what, source, label string) (string, error) {
	if source == "" {
		return "", nil
	}
	if source == prompt {
		answer, err := r.engine.Ask(what+": ", true)
		if errors.Is(err, emit.ErrNobody) {
			err = fmt.Errorf("%s: %w; give it in a password file", what, err)
		}
		return answer, err
	}
	path, _ := filepath.Abs(playbook.ExpandHome(source))
	if filepath.Base(source) == "-" {
		path = "/dev/stdin"
	}
	var text []byte
	info, err := os.Stat(path)
	if err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
		program := exec.Command(path)
		if label != "" && strings.HasSuffix(strings.TrimSuffix(path, filepath.Ext(path)), "-client") {
			program.Args = append(program.Args, "--vault-id", label)
		}
		program.Stdin, program.Stderr = os.Stdin, os.Stderr
		if text, err = program.Output(); err != nil {
			err = fmt.Errorf("%s is executable, so it was run: %w", source, err)
		}
	} else if err == nil {
		text, err = os.ReadFile(path)
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", what, err)
	}
	password := string(bytes.Trim(bytes.TrimPrefix(text, []byte("\ufeff")), "\r\n"))
	if label == "" {
		r.stream.AddPassword(password)
	}
	return password, nil
}

// hidePassword masks a password that a playbook reads before, or without, a connection that uses it.
func (r *Run) hidePassword(value any, scope *vars.Scope) {
	env := r.engine.Env
	env.NoEffects, env.Warn = true, nil
	text, _ := value.(*templating.Text)
	if _, broken := r.brokenPasswords.Load(text); broken {
		return
	}
	rendered, err := env.Render(value, scope) // the template that reads it reports a failure
	if fault, ok := errors.AsType[*templating.Error](err); ok && fault.Missing == nil && text != nil {
		r.brokenPasswords.Store(text, true) // one that reads itself would be tried again at every level
	}
	if password, ok := templating.AsString(rendered); ok {
		r.stream.AddPassword(password)
	}
}
