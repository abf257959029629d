package host

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"

	"playhead/runner/lib/expandvars"
	"playhead/runner/lib/tilde"
)

// LookupEnv reads the task's environment, and under it the agent's.
func (c *Call) LookupEnv(name string) (string, bool) {
	if value, ok := c.env[name]; ok {
		return value, true
	}
	return os.LookupEnv(name)
}

// HasOwnEnvironment reports whether the task sets any variable.
func (c *Call) HasOwnEnvironment() bool { return len(c.env) > 0 }

// Getenv is LookupEnv without the second result.
func (c *Call) Getenv(name string) string {
	value, _ := c.LookupEnv(name)
	return value
}

// Environ returns the call's environment as NAME=value. Of two entries with one name the later counts.
func (c *Call) Environ() []string {
	environ := os.Environ()
	for name, value := range c.env {
		environ = append(environ, name+"="+value)
	}
	return environ
}

// ModuleEnviron is Environ as the programs that Ansible's modules start see it. Where the login sets
// no locale, Python has moved them to UTF-8.
func (c *Call) ModuleEnviron() []string {
	environ := c.Environ()
	characters := cmp.Or(c.Getenv("LC_CTYPE"), c.Getenv("LANG"), "C")
	if c.Getenv("LC_ALL") == "" && (characters == "C" || characters == "POSIX") && plainLocale() != "C" {
		environ = append(environ, "LC_CTYPE=C.UTF-8")
	}
	return environ
}

// ExpandPath replaces $VAR, ${VAR} and a leading ~ or ~user. What is unknown stays as written.
func (c *Call) ExpandPath(path string) string {
	return c.ExpandHome(expandvars.Expand(path, c.LookupEnv))
}

// ExpandHome replaces only a leading ~ or ~user.
func (c *Call) ExpandHome(path string) string {
	return tilde.ExpandWith(path, func(name string) (string, bool) {
		if home, set := c.LookupEnv("HOME"); set && name == "" {
			return home, true
		}
		account, ok := c.User(name)
		if name == "" {
			account, ok = c.UserByID(os.Getuid())
		}
		return account.Home, ok
	})
}

// TempRoot returns the directory for temporary files that the environment names.
func (c *Call) TempRoot() string {
	for _, name := range []string{"TMPDIR", "TEMP", "TMP"} {
		if dir := c.Getenv(name); IsDir(dir) {
			return dir
		}
	}
	return "/tmp"
}

// TempDir makes a private directory, which is removed when the call ends.
func (c *Call) TempDir() (string, error) { return c.TempDirIn(c.TempRoot()) }

// TempDirIn is TempDir inside a given directory.
func (c *Call) TempDirIn(parent string) (string, error) {
	dir, err := os.MkdirTemp(parent, ".playhead-")
	if err == nil {
		c.cleanups = append(c.cleanups, func() { _ = os.RemoveAll(dir) })
	}
	return dir, err
}

// TempFile saves content under a name in a new TempDirIn, and returns the file's path.
func (c *Call) TempFile(parent, name string, content io.Reader) (string, error) {
	dir, err := c.TempDirIn(parent)
	if err != nil {
		return "", err
	}
	f, err := os.OpenFile(filepath.Join(dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return "", err
	}
	_, err = c.Copy(f, content)
	return f.Name(), errors.Join(err, f.Close())
}
