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

type rpmKeyOptions struct {
	Key           string   `opt:"key,required" help:"The key's URL or file on the host. To remove one, its id will do."`
	State         string   `opt:"state" default:"present" choices:"absent present" help:"Whether rpm should trust it."`
	Fingerprints  []string `opt:"fingerprint" help:"Each of these must be among the key's and its subkeys'."`
	ValidateCerts bool     `opt:"validate_certs" default:"true" help:"Check the certificate of the URL's server."`
}

var rpmKey = host.Define(spec.Spec{
	Name: "rpm_key", Summary: "Add or remove a key that rpm trusts.", CheckMode: true,
	Traits: spec.CanPredict | spec.MayDownload,
}, func(c *host.Call, o *rpmKeyOptions) error {
	path, ids, err := o.identify(c)
	if err != nil {
		return err
	}
	if _, err := c.Lock(c.System(rpmDatabase)); err != nil {
		return err
	}
	// rpm keeps each key as a package, whose version is the end of the key's fingerprint.
	out, err := c.Try("rpm", "-q", "gpg-pubkey", "--qf", `%{VERSION}\n`)
	if err != nil {
		return err
	}
	versions := host.Lines(out.Stdout)
	i := slices.IndexFunc(versions, func(version string) bool { return strings.EqualFold(shortened(version, 8), shortened(ids[0], 8)) })
	switch {
	case (i >= 0) == (o.State == "present"):
		return nil
	case i >= 0:
		return c.Change("rpm", "--erase", "--allmatches", "gpg-pubkey-"+versions[i])
	case path == "":
		return errors.New("to import a key, give its file or URL")
	case slices.ContainsFunc(o.Fingerprints, func(f string) bool { return !slices.Contains(ids, normalID(f)) }):
		return fmt.Errorf("the specified fingerprint does not match the key, which has %s", strings.Join(ids, ", "))
	}
	return c.Change("rpm", "--import", host.RealPath(path))
})

func (o *rpmKeyOptions) identify(c *host.Call) (path string, ids []string, err error) {
	if id := normalID(o.Key); isHex(id) && len(id) >= 8 {
		return "", []string{id}, nil
	}
	path = o.Key
	if strings.Contains(path, "://") {
		if path, err = web.Download(c, path, o.ValidateCerts); err != nil {
			return "", nil, err
		}
	}
	key, err := host.ReadText(path)
	if err == nil {
		ids, err = fingerprints(c, key)
	}
	return path, ids, err
}
