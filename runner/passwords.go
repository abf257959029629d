package runner

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"playhead/runner/internal/config"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/vars"
	"playhead/runner/lib/bom"
	"playhead/runner/lib/bounded"
	"playhead/runner/lib/child"
	"playhead/runner/lib/tilde"
	"playhead/templating"
)

const prompt = "prompt"

func (r *Run) readPasswords() (err error) {
	settings, router := r.config, r.router
	source := func(ask, file config.Name) string {
		if settings.Flag(ask) && (!r.options.Plan || r.options.Gather) {
			return prompt
		}
		return settings.Path(file)
	}
	if router.Password, err = r.password("SSH password", source(config.AskPassword, config.PasswordFile)); err != nil {
		return err
	}
	if router.BecomePassword, err = r.password("BECOME password", source(config.AskBecomePassword, config.BecomePasswordFile)); err != nil {
		return err
	}
	if router.BecomePassword == "" && settings.Flag(config.AskBecomePassword) {
		router.BecomePassword = router.Password
	}

	return r.addVaultPasswords(vaultIDs(settings, r.options), r.ask)
}

func (r *Run) addVaultPasswords(ids []string, ask func(string) (string, error)) error {
	r.env.Vault.StopWith(r.env.Stopping())
	// Ansible takes any text here for true.
	r.env.Vault.MatchIDs, r.env.Vault.DefaultID = r.config.Text(config.VaultIDMatch) != "", r.config.Text(config.VaultIdentity)
	return eachVaultPassword(r.env.Stopping(), ids, r.config, r.options, ask, func(label, password string) {
		r.env.Vault.AddPassword(label, []byte(password))
		r.vaultPasswords = append(r.vaultPasswords, password)
	})
}

// VaultPasswords reads the vault passwords from where a run with these options would, and starts no run.
func VaultPasswords(o Options, ask func(question string) (string, error)) ([]string, error) {
	settings, err := o.configure()
	if err != nil {
		return nil, err
	}
	var passwords []string
	err = eachVaultPassword(context.Background(), vaultIDs(settings, o), settings, o, ask, func(_, password string) { passwords = append(passwords, password) })
	return passwords, err
}

// OpenedVaults lists the passwords of the vaults that the run has opened so far, for sealing what is stored of it.
func (r *Run) OpenedVaults() []string { return r.stream.VaultPasswords() }

// vaultIDs lists the sources of vault passwords, each SOURCE or LABEL@SOURCE.
func vaultIDs(settings *config.Config, o Options) []string {
	ids := slices.Concat(settings.List(config.VaultIDs), o.VaultIDs)
	for _, file := range append(slices.Clone(o.VaultPasswordFiles), settings.Path(config.VaultPasswordFile)) {
		if file != "" {
			ids = append(ids, "default@"+file)
		}
	}
	if settings.Flag(config.AskVaultPassword) {
		ids = append(ids, prompt)
	}
	return ids
}

func eachVaultPassword(ctx context.Context, ids []string, settings *config.Config, o Options, ask func(string) (string, error), take func(label, password string)) error {
	for _, id := range ids {
		label, source, labelled := strings.Cut(id, "@")
		what := "Vault password (" + label + ")"
		if !labelled || label == "default" {
			label, source, what = "default", strings.TrimPrefix(id, "default@"), "Vault password"
		}
		password, err := o.Passwords.read(ctx, what, source, label, ask)
		if err == nil && strings.TrimSpace(password) == "" {
			err = fmt.Errorf("%s: %s gave an empty one", what, source)
		}
		if err != nil {
			return err
		}
		if label == "default" {
			label = settings.Text(config.VaultIdentity)
		}
		take(label, strings.TrimSpace(password))
	}
	return nil
}

func (r *Run) ask(question string) (string, error) {
	return r.stream.Ask(r.life.Waiting(), question, true)
}

// password gets a login or become password, and masks it from now on.
func (r *Run) password(what, source string) (string, error) {
	password, err := r.options.Passwords.read(r.env.Stopping(), what, source, "", r.ask)
	r.stream.AddPassword(password)
	return password, err
}

// Passwords keeps those that have been read, in memory. A nil one keeps nothing.
type Passwords struct{ known sync.Map }

func (p *Passwords) read(ctx context.Context, what, source, label string, ask func(string) (string, error)) (string, error) {
	if p == nil {
		return readPassword(ctx, what, source, label, ask)
	}
	key := [3]string{what, source, label}
	if known, ok := p.known.Load(key); ok {
		return known.(string), nil
	}
	password, err := readPassword(ctx, what, source, label, ask)
	if err == nil && password != "" {
		p.known.Store(key, password)
	}
	return password, err
}

// forgetIfWrong takes the error that has ended a plan.
func (p *Passwords) forgetIfWrong(err error) {
	if p != nil && errors.Is(err, templating.ErrVault) {
		p.known.Clear()
	}
}

// readPassword gets one from the operator, a file, or a program's output. A program named *-client is told the label.
func readPassword(ctx context.Context, what, source, label string, ask func(string) (string, error)) (string, error) {
	if source == "" {
		return "", nil
	}
	if source == prompt {
		answer, err := ask(what + ": ")
		if errors.Is(err, emit.ErrNobody) {
			err = fmt.Errorf("%s: %w; give it in a password file", what, err)
		}
		return answer, err
	}
	path, _ := filepath.Abs(tilde.Expand(source))
	if filepath.Base(source) == "-" {
		path = "/dev/stdin"
	}
	var text []byte
	info, err := os.Stat(path)
	if err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
		program := child.Command(ctx, path)
		if label != "" && strings.HasSuffix(strings.TrimSuffix(path, filepath.Ext(path)), "-client") {
			program.Args = append(program.Args, "--vault-id", label)
		}
		program.Stdin, program.Stderr = os.Stdin, os.Stderr
		text, err = program.Output()
		if errors.Is(err, exec.ErrWaitDelay) { // it has left something running, such as gpg-agent
			err = nil
		} else if err != nil {
			err = fmt.Errorf("%s is executable, so it was run: %w", source, err)
		}
	} else if err == nil {
		text, err = bounded.ReadFile(path)
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", what, err)
	}
	return string(bytes.Trim(bom.Trim(text), "\r\n")), nil
}

// hidePassword masks a password that a playbook reads before, or without, a connection that uses it.
func (r *Run) hidePassword(value any, scope *vars.Scope) {
	env := r.env
	env.NoEffects, env.Warn = true, nil
	text, _ := value.(*templating.Text)
	if _, broken := r.brokenPasswords.Load(text); broken {
		return
	}
	rendered, err := env.Render(value, scope) // the template that reads it reports a failure
	if problem, ok := errors.AsType[*templating.Error](err); ok && problem.Missing == nil && text != nil {
		r.brokenPasswords.Store(text, true) // one that reads itself would be tried again at every level
	}
	if password, ok := templating.AsString(rendered); ok {
		r.stream.AddPassword(password)
	}
}
