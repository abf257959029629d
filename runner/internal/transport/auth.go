package transport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"playhead/runner/internal/launch"
)

var errKeyChanged = errors.New("no password is sent to a host whose key has changed")

// authMethods returns the ways to log in, in the configured order. done releases ssh-agent.
func (l *login) authMethods() (methods []ssh.AuthMethod, done func()) {
	c := l.config
	ctx, done := context.WithCancel(l.ctx)
	// A password from the inventory gets one try, so that a wrong one does not lock the account.
	tries := 1
	if l.key.endpoint.Password == "" {
		tries = max(c.number("numberofpasswordprompts"), 1)
	}
	secrets := &passwords{login: l}
	order := strings.Split(cmp.Or(c.get("preferredauthentications"), "publickey,keyboard-interactive,password"), ",")
	if l.key.endpoint.Password == "" && l.key.hops == 0 && !c.setInOwnArgs("preferredauthentications") {
		order = slices.Insert(order, 0, "publickey") // without a password, Ansible overrides the configured order
	}
	for _, name := range order {
		switch {
		case name == "publickey" && c.flag("pubkeyauthentication"):
			methods = append(methods, ssh.PublicKeysCallback(func() ([]ssh.Signer, error) {
				l.keys = l.allowedSigners(l.signers(ctx))
				return l.keys, nil
			}))
		case name == "keyboard-interactive" && c.flag("kbdinteractiveauthentication"):
			methods = append(methods, ssh.RetryableAuthMethod(ssh.KeyboardInteractive(secrets.challenge), tries))
		case name == "password" && c.flag("passwordauthentication"):
			methods = append(methods, ssh.RetryableAuthMethod(ssh.PasswordCallback(secrets.password), tries))
		}
	}
	return methods, done
}

// passwords answers a server's prompts, from the endpoint or from the operator.
type passwords struct {
	login  *login
	rounds int
	given  bool // the endpoint's password has answered a challenge
}

func (p *passwords) password() (string, error) {
	l := p.login
	if l.keyChanged.Load() {
		return "", errKeyChanged
	}
	if password := l.key.endpoint.Password; password != "" {
		l.note("the password was not accepted")
		return password, nil
	}
	// Ansible does not stop to ask for a host's password, but ssh does ask for a jump host's.
	if l.key.hops == 0 {
		return "", errors.New("no key was accepted, and no password was given with -k or ansible_password")
	}
	return p.ask("password:", true)
}

func (p *passwords) challenge(name, instruction string, questions []string, echo []bool) ([]string, error) {
	l := p.login
	p.rounds++
	if p.rounds > 20 {
		return nil, errors.New("the server asks too many questions")
	}
	if l.keyChanged.Load() {
		return nil, errKeyChanged
	}
	answers := make([]string, len(questions))
	for i, question := range questions {
		var err error
		if password := l.key.endpoint.Password; password != "" && !p.given && launch.IsPasswordPrompt(strings.TrimSpace(question)) {
			answers[i], p.given = password, true
			l.note("the password was not accepted")
		} else if answers[i], err = p.ask(launch.Printable(name+" "+instruction+" "+question), !echo[i]); err != nil {
			return nil, err
		}
	}
	return answers, nil
}

// ask names the host, so that a server cannot pass its question off as playhead's own.
func (p *passwords) ask(question string, secret bool) (answer string, err error) {
	l := p.login
	l.deferred = l.openSSHMayDoBetter()
	if l.deferred {
		return "", errors.ErrUnsupported
	}
	err = l.askOperator(func(ask askFunc) (err error) {
		answer, err = ask(fmt.Sprintf("(%s@%s) %s", l.config.get("user"), l.config.alias, question), secret)
		return err
	})
	if err != nil {
		err = fmt.Errorf("the server asks %q: %w", question, err)
		l.note(err.Error())
	}
	return answer, err
}
