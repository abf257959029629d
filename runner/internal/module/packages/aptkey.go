package packages

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/module/web"
)

type aptKeyOptions struct {
	ID            string `opt:"id" help:"The key's id or fingerprint. With it, a key that is there is not fetched."`
	Data          string `opt:"data" excludes:"file keyserver url" help:"The key itself."`
	File          string `opt:"file,path" excludes:"keyserver url" help:"A file on the host that holds it."`
	URL           string `opt:"url" excludes:"keyserver" help:"Where to download it."`
	Server        string `opt:"keyserver" help:"A key server to ask for id."`
	Keyring       string `opt:"keyring,path" help:"The keyring, instead of apt's own."`
	State         string `opt:"state" default:"present" choices:"absent present" help:"Whether apt should trust it."`
	ValidateCerts bool   `opt:"validate_certs" default:"true" help:"Check the certificate of the URL's server."`
}

var aptKey = host.Define(spec.Spec{
	Name: "apt_key", Summary: "Add or remove a key that apt trusts.", CheckMode: true,
	Note:   "It needs the apt-key program, which newer releases lack: use deb822_repository there.",
	Traits: spec.CanPredict | spec.MayDownload,
}, func(c *host.Call, o *aptKeyOptions) error {
	if _, err := c.Lock(c.System(dpkgDatabase)); err != nil {
		return err
	}
	if o.ID == "" {
		if err := o.load(c); err != nil {
			return err
		}
		ids, err := fingerprints(c, o.Data)
		if err != nil {
			return err
		}
		o.ID = shortened(ids[0], 16)
	}
	id := normalID(o.ID)
	if !isHex(id) || len(id) < 8 {
		return fmt.Errorf("the id %q is not 8, 16 or more hexadecimal digits", o.ID)
	}
	before, err := o.trusted(c)
	if err != nil {
		return err
	}
	c.SetAll(host.Fields{"id": o.ID, "key_id": id, "fp": shortened(id, 16), "short_id": shortened(id, 8), "before": before})
	if holdsKey(before, id) == (o.State == "present") {
		return nil
	}
	c.Changed = true
	if c.Check {
		return nil
	}
	if err := o.change(c, id); err != nil {
		return err
	}
	after, err := o.trusted(c)
	c.Set("after", after)
	if err == nil && holdsKey(after, id) != (o.State == "present") {
		return fmt.Errorf("apt-key reported no error, but the key %s is still not %s: check the id, and that it is not a subkey's", id, o.State)
	}
	return err
})

func normalID(id string) string {
	return strings.TrimPrefix(strings.ToUpper(strings.ReplaceAll(id, " ", "")), "0X")
}

func isHex(id string) bool { return id != "" && strings.Trim(id, "0123456789ABCDEF") == "" }

func shortened(id string, digits int) string { return id[max(len(id)-digits, 0):] }

func holdsKey(ids []string, id string) bool {
	return slices.ContainsFunc(ids, func(known string) bool { return strings.HasSuffix(known, shortened(id, 16)) })
}

// fingerprints returns at least one, that of the primary key first.
func fingerprints(c *host.Call, key string) (found []string, err error) {
	home, err := c.TempDir()
	if err != nil {
		return nil, err
	}
	out, err := c.Must(host.Command{Args: []string{"gpg", "--homedir", home, "--batch", "--with-colons", "--with-fingerprint", "--with-fingerprint"}, Stdin: strings.NewReader(key)})
	for _, line := range host.Lines(out.Stdout) {
		if fields := strings.Split(line, ":"); fields[0] == "fpr" && len(fields) > 9 {
			found = append(found, fields[9])
		}
	}
	if err == nil && len(found) == 0 {
		err = errors.New("gpg finds no public key in it")
	}
	return found, err
}

func (o *aptKeyOptions) load(c *host.Call) (err error) {
	switch {
	case o.Data != "":
	case o.File != "":
		o.Data, err = host.ReadText(o.File)
	case o.URL != "":
		o.Data, err = web.Read(c, o.URL, o.ValidateCerts)
	default:
		err = errors.New("give the key as data, file or url, or as id with keyserver")
	}
	return err
}

func (o *aptKeyOptions) command(words ...string) host.Command {
	args := host.Args{"apt-key"}
	args.Value("--keyring", o.Keyring)
	return host.Command{Args: append(args, words...), Env: []string{"APT_KEY_DONT_WARN_ON_DANGEROUS_USAGE=1"}}
}

func (o *aptKeyOptions) trusted(c *host.Call) ([]string, error) {
	ids := []string{}
	if o.Keyring != "" && !host.Exists(o.Keyring) {
		return ids, nil
	}
	out, err := c.Must(o.command("adv", "--list-public-keys", "--with-colons"))
	for _, line := range host.Lines(out.Stdout) {
		if fields := strings.Split(line, ":"); len(fields) > 4 && (fields[0] == "pub" || fields[0] == "sub") && (fields[1] != "e" || o.State == "absent") {
			ids = append(ids, fields[4])
		}
	}
	return ids, err
}

func (o *aptKeyOptions) change(c *host.Call, id string) error {
	if o.State == "absent" {
		return c.ChangeWith(o.command("del", shortened(id, 16)))
	}
	if o.Server != "" {
		return c.ChangeWith(o.command("adv", "--no-tty", "--keyserver="+o.Server, "--recv", id))
	}
	if err := o.load(c); err != nil {
		return err
	}
	add := o.command("add", "-")
	add.Stdin = strings.NewReader(o.Data)
	return c.ChangeWith(add)
}
