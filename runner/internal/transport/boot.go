package transport

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"playhead/runner/internal/wire"
)

//go:embed boot.sh
var bootSource string

// bootLine is boot.sh as one line, because csh takes no newline inside quotes.
var bootLine = sync.OnceValue(func() string {
	var b strings.Builder
	b.WriteString("ph_os=$(uname -sm); case $ph_os in ")
	for _, p := range programs() {
		fmt.Fprintf(&b, "%s) ph_sum=%s;; ", p.uname, p.sha256)
	}
	b.WriteString("*) ph_sum=;; esac; ")
	for line := range strings.Lines(bootSource) {
		words := strings.Fields(line)
		if len(words) == 0 || words[0] == "#" {
			continue
		}
		b.WriteString(strings.TrimSpace(line))
		if !slices.Contains([]string{"{", "then", "do", "&&"}, words[len(words)-1]) {
			b.WriteByte(';')
		}
		b.WriteByte(' ')
	}
	return b.String()
})

// startAgent starts an agent as the given account, uploading it first if need be, all in one session.
func (c *connection) startAgent(become Become) (*remoteAgent, error) {
	var g *greeting
	err := withTerminalIfNeeded(become, func(tty terminal) (err error) {
		g = c.newGreeting(c.ctx, become)
		if err = g.start(c.agentCommand(g, tty)); err == nil {
			c.pool.work.Go(g.overhear)
			err = awaitAgent(g)
		}
		if err != nil {
			g.cancel(err)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return c.newRemoteAgent(g), nil
}

func (c *connection) agentCommand(g *greeting, tty terminal) command {
	if c.local && g.become == (Become{}) {
		return command{argv: []string{ownExecutable(), wire.AgentFlag, g.marker, c.dir}}
	}
	option := ""
	if g.become != (Become{}) {
		option = wire.OptionBecome
	}
	script := fmt.Sprintf("ph_mark=%s; ph_become=%s; %s", g.marker, option, bootLine())
	return command{line: "exec " + g.become.wrap(script), terminal: tty}
}

// awaitAgent answers boot.sh until the agent itself speaks.
func awaitAgent(g *greeting) error {
	const instead = "raw and script need no agent, and still work"
	var uploaded *program
	// A folder that cannot hold the agent makes boot.sh ask again for the next one, and it has six.
	for range 7 {
		said, err := g.next(stdout)
		if err != nil {
			err = g.explain()
			if uploaded != nil && uploaded.self && !errors.As(err, new(*UnreachableError)) {
				return fmt.Errorf("%w; this build uploads its own executable as the agent: build with make to get static agents", err)
			}
			return err
		}
		switch word, detail, _ := strings.Cut(said, " "); word {
		case wire.Ready:
			g.finish()
			return nil
		case "platform":
			return fmt.Errorf("this build of playhead has no agent for %s (make builds them for Linux on x86_64 and aarch64); %s", printable(detail), instead)
		case "nowhere":
			return fmt.Errorf("the agent cannot be installed: it needs sha256sum, shasum or openssl, and room in the home folder, "+
				"$TMPDIR, /tmp, /var/tmp or /dev/shm, on a mount that is not noexec; %s%s", instead, g.lastWords())
		case "packed", "plain":
			i := slices.IndexFunc(programs(), func(p program) bool { return p.sha256 == detail })
			if i < 0 {
				return &UnreachableError{Reason: "the host asked for an agent that was not offered"}
			}
			uploaded = &programs()[i]
			if err := upload(g, uploaded, word == "packed"); err != nil {
				return err
			}
		}
	}
	return &UnreachableError{Reason: "the host does not follow the agent's start-up script"}
}

func upload(g *greeting, p *program, packed bool) error {
	g.timer.Stop() // packing is the controller's time, not the host's
	content := p.plain
	if packed {
		content = p.packed
	}
	data, err := content()
	if err != nil {
		return fmt.Errorf("cannot read the agent: %w", err)
	}
	g.extend()
	_, err = fmt.Fprintln(g.process.stdin, len(data))
	for chunk := range slices.Chunk(data, 256<<10) {
		if err != nil || context.Cause(g.ctx) != nil {
			break // the session has ended, and its output tells why
		}
		_, err = g.process.stdin.Write(chunk)
		g.extend()
	}
	return nil
}
