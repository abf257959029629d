package packages

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
)

// yumSettings are the options that become lines of the repository's section.
type yumSettings struct {
	Description                *string  `opt:"description" help:"The repository's title."`
	Baseurl                    []string `opt:"baseurl" help:"Its addresses."`
	Mirrorlist                 *string  `opt:"mirrorlist" help:"The address of a list of mirrors."`
	Metalink                   *string  `opt:"metalink" help:"The address of a metalink file."`
	Enabled                    *bool    `opt:"enabled" help:"Whether it is used."`
	Gpgcheck                   *bool    `opt:"gpgcheck" help:"Check the signatures of packages."`
	RepoGpgcheck               *bool    `opt:"repo_gpgcheck" help:"Check the signature of the metadata."`
	Gpgkey                     []string `opt:"gpgkey" help:"The addresses of the signing keys."`
	Gpgcakey                   *string  `opt:"gpgcakey" help:"The address of the key that signs those keys."`
	Exclude                    []string `opt:"exclude|excludepkgs" help:"Packages to hide."`
	Includepkgs                []string `opt:"includepkgs" help:"The only packages to show."`
	Priority                   *string  `opt:"priority" help:"Its rank, from 1, the highest, to 99."`
	Cost                       *string  `opt:"cost" help:"Its cost against other repositories."`
	ModuleHotfixes             *bool    `opt:"module_hotfixes" help:"Show packages that modules would hide."`
	SkipIfUnavailable          *bool    `opt:"skip_if_unavailable" help:"Go on if it cannot be reached."`
	Countme                    *bool    `opt:"countme" help:"Let the mirrors count this host."`
	Enablegroups               *bool    `opt:"enablegroups" help:"Allow package groups."`
	MetadataExpire             *string  `opt:"metadata_expire" help:"How long the metadata stays fresh."`
	MetadataExpireFilter       *string  `opt:"metadata_expire_filter" choices:"never read-only:past read-only:present read-only:future" help:"Which commands may use stale metadata."`
	MirrorlistExpire           *string  `opt:"mirrorlist_expire" help:"How long the list of mirrors stays fresh."`
	Username                   *string  `opt:"username" help:"The account for basic authentication."`
	Password                   *string  `opt:"password,secret" help:"Its password."`
	Proxy                      *string  `opt:"proxy" help:"The proxy's URL, or _none_."`
	ProxyUsername              *string  `opt:"proxy_username" help:"The account for the proxy."`
	ProxyPassword              *string  `opt:"proxy_password,secret" help:"Its password."`
	Sslverify                  *bool    `opt:"sslverify|validate_certs" help:"Check the server's certificate."`
	Sslcacert                  *string  `opt:"sslcacert|ca_cert" help:"The authorities to trust."`
	Sslclientcert              *string  `opt:"sslclientcert|client_cert" help:"A certificate to present."`
	Sslclientkey               *string  `opt:"sslclientkey|client_key" help:"That certificate's key."`
	SslCheckCertPermissions    *bool    `opt:"ssl_check_cert_permissions" help:"Check that those files can be read."`
	Bandwidth                  *string  `opt:"bandwidth" help:"The line's bytes a second, for throttle."`
	Throttle                   *string  `opt:"throttle" help:"The most to download a second."`
	Timeout                    *string  `opt:"timeout" help:"The seconds to wait for a connection."`
	Retries                    *string  `opt:"retries" help:"How often to try a file."`
	IpResolve                  *string  `opt:"ip_resolve" choices:"4 6 IPv4 IPv6 whatever" help:"The IP version to use."`
	Async                      *bool    `opt:"async" help:"Download in parallel. Only yum reads it."`
	DeltarpmPercentage         *string  `opt:"deltarpm_percentage" help:"The largest delta worth using."`
	DeltarpmMetadataPercentage *string  `opt:"deltarpm_metadata_percentage" help:"The largest delta metadata worth using."`
	Failovermethod             *string  `opt:"failovermethod" choices:"roundrobin priority" help:"How to choose a mirror. Only yum reads it."`
	HttpCaching                *string  `opt:"http_caching" choices:"all packages none" help:"What proxies may cache. Only yum reads it."`
	Include                    *string  `opt:"include" help:"Another file to read. Only yum reads it."`
	Keepalive                  *bool    `opt:"keepalive" help:"Keep connections open. Only yum reads it."`
	Protect                    *bool    `opt:"protect" help:"Keep other repositories from updating its packages."`
	S3Enabled                  *bool    `opt:"s3_enabled" help:"For the S3 plugin."`
	UiRepoidVars               *string  `opt:"ui_repoid_vars" help:"Variables to show after its id."`
}

type yumOptions struct {
	ID        string  `opt:"name,required" help:"The repository's id."`
	State     string  `opt:"state" default:"present" choices:"absent present" help:"Whether it should be there."`
	File      *string `opt:"file" help:"The file, without .repo. The default is the id."`
	Directory string  `opt:"reposdir,path" default:"/etc/yum.repos.d" help:"The directory of that file."`
	yumSettings
	host.Attributes
}

var yumRepository = host.Define(spec.Spec{
	Name: "yum_repository", Summary: "Add or remove a repository for dnf or yum.", CheckMode: true, DiffMode: true,
	Traits: spec.CanPredict | spec.Settles | spec.Undoable,
}, func(c *host.Call, o *yumOptions) error {
	switch {
	case o.State == "present" && (o.Description == nil || o.Baseurl == nil && o.Metalink == nil && o.Mirrorlist == nil):
		return errors.New("a repository needs description, and one of baseurl, metalink and mirrorlist")
	case !host.IsDir(o.Directory):
		return fmt.Errorf("the directory %s does not exist", o.Directory)
	}
	if err := host.OneLine("name", o.ID); err != nil {
		return err
	}
	file, err := c.Edit(filepath.Join(o.Directory, *cmp.Or(o.File, &o.ID)+".repo"), host.Editing{})
	if err != nil {
		return err
	}
	c.SetAll(host.Fields{"repo": o.ID, "state": o.State})
	others, old := cutSection(file.Text, o.ID)
	section := ""
	if o.State == "present" {
		section = o.section()
	}
	text := others + section
	if slices.Equal(settingsOf(old), settingsOf(section)) {
		text = file.Text
	}
	if o.State == "absent" && !file.Exists {
		return nil
	}
	if o.State == "absent" && old != "" && len(settingsOf(text)) == 0 {
		return file.Remove()
	}
	_, err = file.Save(text, host.Writing{Attributes: o.Attributes, SameFile: true})
	return err
})

func (o *yumOptions) section() string {
	var lines []string
	for _, setting := range spec.Given(o.yumSettings) {
		text := fmt.Sprint(setting.Value)
		switch v := setting.Value.(type) {
		case bool:
			text = host.Either(v, "1", "0")
		case []string:
			text = strings.Join(v, " ")
			if setting.Key == "baseurl" || setting.Key == "gpgkey" {
				text = strings.Join(v, "\n")
			}
		}
		if setting.Key == "description" {
			setting.Key = "name"
		}
		lines = append(lines, setting.Key+" = "+strings.ReplaceAll(text, "\n", "\n\t"))
	}
	slices.Sort(lines)
	return "[" + o.ID + "]\n" + host.JoinLines(lines) + "\n"
}

// cutSection takes one section, which may be missing, out of an INI file.
func cutSection(text, name string) (others, section string) {
	part := &others
	for _, line := range host.Lines(text) {
		if strings.TrimSpace(line) == "["+name+"]" {
			part = &section
		} else if strings.HasPrefix(line, "[") {
			part = &others
		}
		*part += line + "\n"
	}
	return others, section
}

// settingsOf drops what makes no difference to dnf: comments, spaces and order.
func settingsOf(text string) (settings []string) {
	for _, line := range host.Lines(text) {
		key, value, _ := strings.Cut(line, "=")
		key = strings.TrimSpace(key)
		if key != "" && key[0] != '#' && key[0] != ';' {
			settings = append(settings, key+"="+strings.TrimSpace(value))
		}
	}
	slices.Sort(settings)
	return settings
}
