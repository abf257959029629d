package launch

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"playhead/runner/lib/shlex"
)

// passwordPrompt matches a last, unfinished line that asks for a password. su's prompt cannot be set,
// and PAM may replace sudo's, so it goes by the word in the host's language.
var passwordPrompt = lazily(`(?i)(passwor[dt]|mot de passe|contraseña|senha|wachtwoord|lösenord|passord|adgangskode|salasana|` +
	`hasło|heslo|jelszó|parola|пароль|密码|密碼|パスワード|암호)[^\n]{0,100}[:：] ?$`)

// IsPasswordPrompt reports whether a line asks for a password.
func IsPasswordPrompt(line string) bool { return passwordPrompt().MatchString(line) }

// lazily compiles a pattern on first use. Only a door needs these, and a worker should start quickly.
func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// Become says which account runs the work. Its zero value means the login account.
type Become struct {
	Method   string // sudo, su or doas
	User     string
	Password string
	Exe      string
	Flags    string
}

// ErrNeedsTerminal is become's refusal to work on pipes.
var ErrNeedsTerminal = errors.New("become needs a terminal")

// Normal fills in the defaults, and gives the zero Become when the account is already the right one.
func (b Become) Normal(login string) (Become, error) {
	if b == (Become{}) {
		return b, nil
	}
	b.Method, b.User = cmp.Or(b.Method, "sudo"), cmp.Or(b.User, "root")
	if !slices.Contains([]string{"sudo", "su", "doas"}, b.Method) {
		return b, fmt.Errorf("become_method %q is not supported: use sudo, su or doas", b.Method)
	}
	if strings.HasPrefix(b.User, "-") {
		return b, fmt.Errorf("become_user %q is not an account's name", b.User)
	}
	if _, err := shlex.Split(b.Exe + " " + b.Flags); err != nil {
		return b, fmt.Errorf("become_exe or become_flags: %w", err)
	}
	if b.User == login {
		return Become{}, nil
	}
	return b, nil
}

// Wrap gives the command line that runs a shell script as this account. It never holds the password.
func (b Become) Wrap(script string) string {
	shell := "/bin/sh -c " + shlex.Quote(script)
	if b == (Become{}) {
		return shell
	}
	written := strings.TrimSpace(strings.ReplaceAll(b.Flags, "\n", " ")) // for the login shell to expand, as in Ansible
	var flags []string
	switch b.Method {
	case "sudo":
		written = cmp.Or(written, "-H -S -n")
		given, _ := shlex.Split(written) // Normal has checked them
		if b.Password != "" {
			written = shlex.Join(withoutNonInteractive(given)...)
			flags = append(flags, "-S", "-p", "password:")
		} else {
			flags = append(flags, "-n")
		}
		// sudo -i and -s hand the command to one more shell, which would expand its variables too early.
		if slices.ContainsFunc(given, sudoShellFlag().MatchString) {
			shell = "/bin/sh -c " + shlex.Quote(hideDollars(script))
		}
		flags = append(flags, "-u", b.Account())
	case "doas":
		if b.Password == "" {
			flags = append(flags, "-n")
		}
		flags = append(flags, "-u", b.Account())
	case "su":
		flags = append(flags, b.Account(), "-c")
		shell = shlex.Quote(shell)
	}
	return cmp.Or(b.Exe, b.Method) + " " + written + " " + strings.Join(flags, " ") + " " + shell
}

// Account gives the account as one word of a command line. The shell expands a lone variable, such as $USER, and nothing else.
func (b Become) Account() string {
	if shellVariable().MatchString(b.User) {
		return `"` + b.User + `"`
	}
	return shlex.Quote(cmp.Or(b.User, "root"))
}

var (
	shellVariable  = lazily(`^\$([A-Za-z_]\w*|\{[A-Za-z_]\w*\})$`)
	sudoShellFlag  = lazily(`^(-[EHSnkP]*[is][EHSnkP]*|--login|--shell)$`)
	sudoShortFlags = lazily(`^-[EHSnkPis]+$`)
)

func withoutNonInteractive(flags []string) (kept []string) {
	for _, flag := range flags {
		if sudoShortFlags().MatchString(flag) {
			flag = strings.ReplaceAll(flag, "n", "")
		}
		if flag != "-" && flag != "--non-interactive" {
			kept = append(kept, flag)
		}
	}
	return kept
}

// hideDollars rewrites a script so that it has no dollar sign or newline, and does the same.
func hideDollars(script string) string {
	escaped := strings.NewReplacer(`\`, `\\134`, "%", "%%", "$", `\\044`, "`", `\\140`, "'", `\\047`, `"`, `\\042`, "\n", `\\012`).Replace(script)
	return "eval \"`printf '" + escaped + "'`\""
}

// FirstTerminal is the kind to try first. doas reads a password from nothing but a terminal.
func (b Become) FirstTerminal() Terminal {
	if b.Method == "doas" && b.Password != "" {
		return RawTerminal
	}
	return NoTerminal
}

// WithTerminalIfNeeded tries start without a terminal, which is faster, unless become insists on one.
func WithTerminalIfNeeded(b Become, start func(Terminal) error) error {
	if b.FirstTerminal() == NoTerminal {
		if err := start(NoTerminal); !errors.Is(err, ErrNeedsTerminal) {
			return err
		}
	}
	return start(RawTerminal)
}

func (b Become) missingPassword() error {
	return fmt.Errorf("%s: becoming %s needs one; give it with -K or ansible_become_password", "Missing "+b.Method+" password", b.User)
}

func (b Become) wrongPassword() error {
	return fmt.Errorf("%s: it was refused when becoming %s", "Incorrect "+b.Method+" password", b.User)
}

// refusal explains what sudo, su or doas said as it gave up, or returns nil if it is not recognised.
func (b Become) refusal(said string, answered bool) error {
	const anyCommand = "playhead runs its work through /bin/sh, as Ansible does, so a rule that allows only certain commands is not enough"
	has := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(strings.ToLower(said), p) })
	}
	switch {
	case b == (Become{}):
		return nil
	case has("must have a tty", "must be run from a terminal", "a tty is required", "a terminal is required", "no tty present", "must be a tty"):
		return ErrNeedsTerminal
	case has("is not allowed to", "not in the sudoers", "may not run sudo", "doas: operation not permitted"):
		return fmt.Errorf("%s does not let this account run /bin/sh as %s; %s", b.Method, b.User, anyCommand)
	case has("a password is required", "authentication required", "authentication is required", "authorization required"):
		return fmt.Errorf("%w. If the account needs none for some commands: %s", b.missingPassword(), anyCommand)
	case answered && has("authentication fail", "incorrect password", "su: sorry"):
		return b.wrongPassword()
	}
	return nil
}
