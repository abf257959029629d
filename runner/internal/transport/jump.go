package transport

import (
	"fmt"
	"net/url"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"playhead/runner/lib/shlex"
)

// jumpHost returns the last host before this one, or nil if there is none.
func (c *sshConfig) jumpHost() (*Endpoint, error) {
	list := c.expand(c.get("proxyjump"))
	if list == "" {
		return c.jumpInProxyCommand(), nil
	}
	var args []string
	if c.file != "" {
		args = append(args, "-F", c.file)
	}
	if i := strings.LastIndexByte(list, ','); i >= 0 {
		args, list = append(args, "-J", list[:i]), list[i+1:]
	}
	jump := parseDestination(list, args)
	if jump == nil {
		return nil, fmt.Errorf("ProxyJump %s is not [user@]host[:port]", list)
	}
	return jump, nil
}

func parseDestination(text string, args []string) *Endpoint {
	u, err := url.Parse("ssh://" + strings.TrimPrefix(text, "ssh://"))
	if err != nil {
		return nil
	}
	port, _ := strconv.Atoi(u.Port())
	return &Endpoint{Address: u.Hostname(), Port: port, User: u.User.Username(), SSHArgs: shlex.Join(args...)}
}

// jumpInProxyCommand recognises `ssh -W %h:%p bastion`, the older spelling of ProxyJump, so that its
// hosts share one connection too.
func (c *sshConfig) jumpInProxyCommand() *Endpoint {
	words := simpleCommand(c.expand(c.get("proxycommand")))
	if len(words) == 0 || words[0] != "ssh" && words[0] != c.executable && !isSystemSSH(words[0]) {
		return nil
	}
	options, operands := parseSSHArgs(words[1:])
	forward := slices.IndexFunc(options, func(o sshOption) bool {
		return o.letter == 'W' && strings.NewReplacer("[", "", "]", "").Replace(o.value) == c.get("hostname")+":"+c.get("port")
	})
	if forward < 0 || len(operands) != 1 {
		return nil
	}
	var args []string
	for _, o := range slices.Delete(options, forward, forward+1) {
		if strings.IndexByte("qNTnxv", o.letter) >= 0 { // they make no difference to -W
			continue
		}
		args = append(args, "-"+string(o.letter))
		if o.value != "" {
			args = append(args, expandHome(o.value))
		}
	}
	if strings.HasPrefix(operands[0], "ssh://") {
		return parseDestination(operands[0], args)
	}
	jump := &Endpoint{Address: operands[0], SSHArgs: shlex.Join(args...)}
	if i := strings.LastIndexByte(jump.Address, '@'); i >= 0 {
		jump.User, jump.Address = jump.Address[:i], jump.Address[i+1:]
	}
	return jump
}

// simpleCommand gives the words of a line that runs one program and does nothing else, or nil.
func simpleCommand(line string) []string {
	line = strings.TrimSuffix(strings.TrimSpace(line), " 2>/dev/null")
	if !strings.ContainsAny(line, `'\`) {
		line = os.Expand(line, func(name string) string {
			if value, set := os.LookupEnv(name); set && !strings.ContainsAny(value, " \t\n\"'\\") {
				return value
			}
			return "$" // which leaves the line to a shell
		})
	}
	words, err := shlex.Split(line)
	if err != nil || strings.ContainsAny(line, "$`;|&<>(") {
		return nil
	}
	for len(words) > 0 && slices.Contains([]string{"exec", "command", "env"}, path.Base(words[0])) {
		words = words[1:]
	}
	if len(words) == 3 && slices.Contains([]string{"sh", "bash"}, path.Base(words[0])) && words[1] == "-c" {
		return simpleCommand(words[2])
	}
	return words
}

// JumpHostsIn names the jump hosts that some arguments of ssh lead through, with commas, or gives "".
func JumpHostsIn(args string) string {
	if !strings.Contains(args, "J") && !strings.Contains(strings.ToLower(args), "proxy") {
		return ""
	}
	words, _ := shlex.Split(args) // connecting reports bad quotes
	options, _ := parseSSHArgs(words)
	for _, o := range options {
		name, value := splitOption(o.value)
		switch {
		case o.letter == 'J':
			return o.value
		case o.letter != 'o' || value == "none":
		case strings.EqualFold(name, "proxyjump"):
			return value
		case strings.EqualFold(name, "proxycommand"):
			command := simpleCommand(strings.Trim(value, `"`))
			if len(command) == 0 || path.Base(command[0]) != "ssh" {
				return ""
			}
			if _, operands := parseSSHArgs(command[1:]); len(operands) > 0 {
				return operands[0]
			}
		}
	}
	return ""
}
