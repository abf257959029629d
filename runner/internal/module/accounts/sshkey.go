package accounts

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"playhead/runner/internal/module/host"
)

type keyOptions struct {
	GenerateKey   bool    `opt:"generate_ssh_key,nullable" help:"Make an SSH key for the account, unless it has one."`
	KeyType       string  `opt:"ssh_key_type" default:"rsa" help:"The key's type."`
	KeyBits       int     `opt:"ssh_key_bits" help:"The key's size."`
	KeyFile       *string `opt:"ssh_key_file,path" help:"The key's file, from the home. The default is .ssh/id_TYPE."`
	KeyComment    *string `opt:"ssh_key_comment" help:"The key's comment. The default is ansible-generated on HOSTNAME."`
	KeyPassphrase string  `opt:"ssh_key_passphrase,secret" help:"The key's passphrase."`
}

func (a account) generateKey(u host.User) error {
	path := *cmp.Or(a.o.KeyFile, new(".ssh/id_"+a.o.KeyType))
	if !filepath.IsAbs(path) {
		if !host.IsDir(u.Home) && !a.Check {
			return fmt.Errorf("the home of %s does not exist, so it cannot hold a key", u.Name)
		}
		path = filepath.Join(u.Home, path)
	}
	if a.o.Force || !host.Exists(path) && !host.Exists(path+".pub") {
		if err := a.writeKey(u, path); err != nil {
			return err
		}
	}
	out, _ := a.Try("ssh-keygen", "-l", "-f", path)
	a.SetAll(host.Fields{"ssh_key_file": path, "ssh_fingerprint": strings.TrimSpace(cmp.Or(out.Stdout, out.Stderr)), "ssh_public_key": nil})
	if public, err := host.ReadText(path + ".pub"); err == nil {
		a.Set("ssh_public_key", strings.TrimSpace(public))
	}
	return nil
}

// writeKey runs ssh-keygen in a private directory, since the account can plant links in its own.
func (a account) writeKey(u host.User, path string) error {
	a.Changed = true
	if a.Check {
		return nil
	}
	if err := host.OneLine("ssh_key_passphrase", a.o.KeyPassphrase); err != nil {
		return err
	}
	dir, err := a.TempDir()
	if err != nil {
		return err
	}
	machine, _ := os.Hostname()
	args := host.Args{"ssh-keygen", "-q", "-t", a.o.KeyType, "-C", *cmp.Or(a.o.KeyComment, new("ansible-generated on "+machine)), "-f", dir + "/key"}
	args.If(a.o.KeyBits > 0, "-b", strconv.Itoa(a.o.KeyBits))
	// With no terminal and no way to show a prompt, it reads the passphrase from standard input.
	if _, err := a.Must(host.Command{
		Args: args, Env: []string{"DISPLAY=", "WAYLAND_DISPLAY=", "SSH_ASKPASS_REQUIRE=never"},
		Stdin: strings.NewReader(strings.Repeat(a.o.KeyPassphrase+"\n", 2)),
	}); err != nil {
		return err
	}
	// Only the key's own directory is made, since those above it are not the account's to have.
	if parent := host.Parent(path); !host.Exists(parent) {
		if _, err := a.MakeDirectory(parent, ownedBy(u, "0700").WithDefaultLabel()); err != nil {
			return err
		}
	}
	for suffix, mode := range map[string]string{"": "0600", ".pub": "0644"} {
		key, err := host.ReadText(dir + "/key" + suffix)
		if err == nil {
			_, err = a.Replace(path+suffix, strings.NewReader(key), host.Writing{Attributes: ownedBy(u, mode), ForgetLink: true})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
