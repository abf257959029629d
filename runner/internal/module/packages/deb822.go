package packages

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/module/web"
)

// deb822Fields are the options that become fields of the file.
type deb822Fields struct {
	Name              string   `opt:"name,required" help:"The source's name, from which the file's name comes."`
	Types             []string `opt:"types" default:"deb" choices:"deb deb-src" help:"Which kinds of package."`
	URIs              []string `opt:"uris" help:"The archive's addresses."`
	Suites            []string `opt:"suites" help:"The suites, or an exact path that ends in a slash."`
	Components        []string `opt:"components" help:"The components, such as main."`
	SignedBy          string   `opt:"signed_by" help:"The key: a file on the host, a URL, a fingerprint or the armoured key itself."`
	Enabled           *bool    `opt:"enabled" help:"Whether apt uses the source."`
	Architectures     []string `opt:"architectures" help:"The architectures to download."`
	Languages         []string `opt:"languages" help:"The languages of descriptions to download."`
	Targets           []string `opt:"targets" help:"The indexes to download."`
	Trusted           *bool    `opt:"trusted" help:"Trust the source whatever its signatures say."`
	AllowInsecure     *bool    `opt:"allow_insecure" help:"Accept an archive that is not signed."`
	AllowWeak         *bool    `opt:"allow_weak" help:"Accept weak digests."`
	AllowDowngrade    *bool    `opt:"allow_downgrade_to_insecure" help:"Accept an archive that is no longer signed."`
	ByHash            *bool    `opt:"by_hash" help:"Fetch indexes by their hash."`
	PDiffs            *bool    `opt:"pdiffs" help:"Update indexes by their differences."`
	CheckDate         *bool    `opt:"check_date" help:"Refuse a release file from the future."`
	CheckValidUntil   *bool    `opt:"check_valid_until" help:"Refuse a release file that has expired."`
	SecondsIntoFuture *int     `opt:"date_max_future" help:"The seconds by which a release file may be from the future."`
	InReleasePath     string   `opt:"inrelease_path" help:"Where the InRelease file is, from its usual place."`
}

type deb822Options struct {
	deb822Fields
	State        string `opt:"state" default:"present" choices:"absent present" help:"Whether the source should be there."`
	Mode         any    `opt:"mode" default:"0644" help:"The file's permissions."`
	PythonDebian bool   `opt:"install_python_debian" help:"Has no effect, since playhead needs no python3-debian."`
}

var deb822Repository = host.Define(spec.Spec{
	Name: "deb822_repository", Summary: "Add or remove an apt source in the deb822 format, with its key.", CheckMode: true, DiffMode: true,
	Traits: spec.CanPredict | spec.MayDownload | spec.Settles | spec.Undoable,
}, func(c *host.Call, o *deb822Options) error {
	if _, err := c.Lock(c.System(dpkgDatabase)); err != nil {
		return err
	}
	slug := regexp.MustCompile(`[_\s]+`).ReplaceAllString(strings.ToLower(o.Name), "-")
	slug = regexp.MustCompile(`[^a-z0-9-]`).ReplaceAllString(slug, "")
	dest, keyStem := c.System(sourcesDirectory+slug+".sources"), c.System("/etc/apt/keyrings/"+slug)
	c.SetAll(host.Fields{"dest": dest, "repo": nil, "key_filename": nil})
	if o.State == "absent" {
		c.Set("key_filename", keyStem+".gpg")
		return removeFiles(c, dest, keyStem+".asc", keyStem+".gpg")
	}
	if err := o.fetchKey(c, keyStem); err != nil {
		return err
	}
	if strings.HasPrefix(o.SignedBy, "/") {
		c.Set("key_filename", o.SignedBy)
	}
	var text strings.Builder
	for _, field := range spec.Given(o.deb822Fields) {
		fmt.Fprintf(&text, "%s:%s\n", fieldName(field.Key), fieldValue(field.Value))
	}
	c.Set("repo", text.String())
	return writeText(c, dest, text.String(), o.Mode)
})

func removeFiles(c *host.Call, paths ...string) error {
	for _, path := range paths {
		file, err := c.Edit(path, host.Editing{ReplaceLink: true})
		if err == nil {
			err = file.Remove()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (o *deb822Options) fetchKey(c *host.Call, stem string) error {
	if !regexp.MustCompile(`^\w+://\S+$`).MatchString(o.SignedBy) {
		return nil
	}
	key, err := web.Read(c, o.SignedBy, true)
	if err != nil {
		return err
	}
	o.SignedBy = stem + ".gpg"
	if strings.Contains(key, "-----BEGIN PGP PUBLIC KEY BLOCK-----") {
		o.SignedBy = stem + ".asc"
	}
	diff := c.Diff
	c.Diff = false // a key may be binary
	defer func() { c.Diff = diff }()
	return writeText(c, o.SignedBy, key, "0644")
}

func fieldName(option string) string {
	if special := map[string]string{"name": "X-Repolib-Name", "uris": "URIs"}[option]; special != "" {
		return special
	}
	words := strings.Split(option, "_")
	for i, word := range words {
		words[i] = strings.ToUpper(word[:1]) + word[1:]
	}
	return strings.Join(words, "-")
}

func fieldValue(value any) string {
	text := fmt.Sprint(value)
	switch v := value.(type) {
	case bool:
		text = host.Either(v, "yes", "no")
	case []string:
		text = strings.Join(v, " ")
	}
	if !strings.Contains(text, "\n") {
		return " " + text
	}
	var block strings.Builder
	for _, line := range host.Lines(strings.TrimSpace(text)) {
		block.WriteString("\n    " + cmp.Or(strings.TrimSpace(line), "."))
	}
	return block.String()
}

// writeText makes a file hold the text. A link at path is replaced, and its target left alone.
func writeText(c *host.Call, path, text string, mode any) error {
	file, err := c.Edit(path, host.Editing{Parents: true, ReplaceLink: true})
	if err == nil {
		_, err = file.Save(text, host.Writing{Attributes: host.Attributes{Mode: mode}})
	}
	return err
}
