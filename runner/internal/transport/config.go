package transport

import (
	"cmp"
	"crypto/sha1"
	"encoding/hex"
	"math"
	"net"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"playhead/runner/lib/fnmatch"
	"playhead/runner/lib/tilde"
)

// settings holds ssh's options under their lower-case names, as `ssh -G` prints them.
type settings map[string][]string

// sshConfig is ssh's configuration for one host.
type sshConfig struct {
	settings        settings   // may be shared between hosts, and then names anyHost in place of each
	alias           string     // the name that was asked for
	args            []string   // the options that ssh would be given
	ownArgs         *sshConfig // what the setting ssh_args says by itself, or nil if it is not set
	file            string     // the argument of -F
	executable      string     // empty if ssh is missing or must not be run
	isolated        bool
	unknownKeywords []string // keywords that are set, and that only ssh knows
}

func (c *sshConfig) all(name string) []string {
	values := slices.Clone(c.settings[name])
	for i, value := range values {
		values[i] = strings.ReplaceAll(value, anyHost, strings.ToLower(c.alias))
	}
	return values
}

// get returns "" for an option that is unset or "none".
func (c *sshConfig) get(name string) string {
	if values := c.all(name); len(values) > 0 && values[0] != "none" {
		return values[0]
	}
	return ""
}

func (c *sshConfig) flag(name string) bool {
	return !slices.Contains([]string{"", "no", "false", "off"}, strings.ToLower(c.get(name)))
}

func (c *sshConfig) number(name string) int {
	n, _ := strconv.Atoi(c.get(name))
	return n
}

func (c *sshConfig) address() string { return net.JoinHostPort(c.get("hostname"), c.get("port")) }

// identity changes when the name comes to mean another login.
func (c *sshConfig) identity() string {
	return strings.Join([]string{c.get("user"), c.address(), c.get("proxyjump"), c.get("proxycommand")}, " ")
}

// firstServer names the server that a login meets first, unless playhead shares its own connection to a jump host.
func (c *sshConfig) firstServer() string {
	for _, name := range []string{"proxyjump", "proxycommand"} {
		if c.get(name) != "" {
			return c.settings[name][0]
		}
	}
	return c.address()
}

// optionsIn reads the options that some arguments of ssh set by themselves.
func optionsIn(args []string) *sshConfig {
	options, _ := parseSSHArgs(args)
	given := settings{}
	for _, o := range options {
		switch o.letter {
		case 'o':
			given.add(splitOption(strings.ToLower(o.value)))
		case 'S':
			given.add("controlpath", o.value)
		}
	}
	return &sshConfig{settings: given}
}

// persistence is how long Ansible would keep an idle connection. Its default ssh_args ask for a minute. If the operator
// has replaced them, a connection is shared only as far as the new ones and ssh's configuration say.
func (c *sshConfig) persistence() time.Duration {
	given := optionsIn(c.args)
	for _, name := range []string{"controlmaster", "controlpath", "controlpersist"} {
		if given.settings[name] != nil && !given.flag(name) {
			return 0
		}
	}
	persist := given.get("controlpersist")
	if c.ownArgs != nil {
		hasPath := persist != "" || c.flag("controlpath") // Ansible adds a path wherever it sees ControlPersist
		if !hasPath || !c.flag("controlmaster") || !c.flag("controlpersist") {
			return 0
		}
		persist = c.get("controlpersist")
	}
	if seconds, err := strconv.Atoi(persist); err == nil && seconds > 0 {
		return time.Duration(seconds) * time.Second
	}
	if limit, err := time.ParseDuration(persist); err == nil && limit > 0 {
		return limit
	}
	if persist == "" {
		return time.Minute
	}
	return math.MaxInt64
}

// setInOwnArgs reports whether the setting ssh_args has an option. It then outranks what Ansible would add.
func (c *sshConfig) setInOwnArgs(name string) bool {
	return c.ownArgs != nil && c.ownArgs.settings[name] != nil
}

// expand replaces ssh's percent tokens.
func (c *sshConfig) expand(text string) string {
	if !strings.Contains(text, "%") {
		return text
	}
	me := localUser()
	here, _ := os.Hostname()
	short, _, _ := strings.Cut(here, ".")
	hash := sha1.Sum([]byte(here + c.get("hostname") + c.get("port") + c.get("user")))
	return strings.NewReplacer("%%", "%", "%C", hex.EncodeToString(hash[:]), "%h", c.get("hostname"), "%p", c.get("port"), "%r", c.get("user"), "%n", c.alias,
		"%k", cmp.Or(c.get("hostkeyalias"), c.alias), "%d", me.HomeDir, "%u", me.Username, "%i", me.Uid, "%l", here, "%L", short).Replace(text)
}

var bracedVariable = regexp.MustCompile(`\$\{\w+\}`)

func (c *sshConfig) expandPath(name string) string {
	return expandHome(c.expand(bracedVariable.ReplaceAllStringFunc(name, os.ExpandEnv)))
}

// expandHome goes by the account database, as ssh does, and not by $HOME.
func expandHome(name string) string {
	return tilde.ExpandWith(name, func(account string) (string, bool) {
		if account == "" {
			return localUser().HomeDir, true
		}
		return tilde.HomeOf(account)
	})
}

// algorithms returns those that the option allows, in our order of preference. Weak ones must be named by it.
func (c *sshConfig) algorithms(option string, preferred, weak []string) []string {
	list := c.get(option)
	named := func(algorithm string) bool {
		return slices.ContainsFunc(strings.Split(strings.TrimLeft(list, "+-^"), ","), func(pattern string) bool { return matches(pattern, algorithm) })
	}
	allowed := []string{}
	for i, algorithm := range slices.Concat(preferred, weak) {
		keep, usual := named(algorithm), i < len(preferred)
		switch {
		case list == "" || list[0] == '+' || list[0] == '^':
			keep = keep || usual
		case list[0] == '-':
			keep = !keep && usual
		}
		if keep && !slices.Contains(allowed, algorithm) {
			allowed = append(allowed, algorithm)
		}
	}
	return allowed
}

// matches knows only the wildcards of ssh, which are * and ?.
func matches(pattern, name string) bool {
	if !strings.ContainsAny(pattern, "*?") { // as on most lines of known_hosts
		return pattern == name
	}
	return fnmatch.Match(strings.ReplaceAll(pattern, "[", "[[]"), name)
}

// environment is what SendEnv and SetEnv offer to each session.
func (c *sshConfig) environment() (env []envVariable) {
	patterns := strings.Fields(strings.Join(c.all("sendenv"), " "))
	sent := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return !slices.ContainsFunc(patterns, func(pattern string) bool { return matches(pattern, name) })
	})
	for _, pair := range append(sent, c.all("setenv")...) {
		name, value, _ := strings.Cut(pair, "=")
		env = append(env, envVariable{name, value})
	}
	return env
}

// agentSocket is where ssh-agent listens, or "".
func (c *sshConfig) agentSocket() string {
	switch set := c.all("identityagent"); {
	case c.isolated:
		return ""
	case len(set) == 0 || set[0] == "SSH_AUTH_SOCK":
		return os.Getenv("SSH_AUTH_SOCK")
	}
	return c.expandPath(os.ExpandEnv(c.get("identityagent")))
}

// forwardedAgent is the socket to forward to the host, or "".
func (c *sshConfig) forwardedAgent() string {
	switch value := c.get("forwardagent"); {
	case !c.flag("forwardagent") || c.isolated:
		return ""
	case value == "yes" || value == "true":
		return c.agentSocket()
	default:
		return c.expandPath(os.ExpandEnv(value))
	}
}
