package accounts

import (
	"fmt"
	"slices"
	"strings"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
)

type getentOptions struct {
	Database string  `opt:"database,required" help:"A database such as passwd, group or hosts. The answer is the fact getent_DATABASE."`
	Key      *string `opt:"key" help:"The entry to look up, instead of all."`
	Service  string  `opt:"service,nonempty" help:"The one source to ask, such as files."`
	Split    string  `opt:"split,nonempty" help:"What separates the fields. The default suits the database."`
	FailKey  bool    `opt:"fail_key" default:"true" help:"Fail if the key is not there."`
}

var getent = host.Define(spec.Spec{
	Name: "getent", Summary: "Read one of the system's databases.", CheckMode: true,
	Traits: spec.GivesFacts | spec.OnlyReads | spec.Settles,
}, func(c *host.Call, o *getentOptions) error {
	key := host.OrZero(o.Key)
	if err := host.Operands("the database or key", o.Database, key); err != nil {
		return err
	}
	args := host.Args{"getent", o.Database}
	args.If(o.Key != nil, key)
	args.Value("-s", o.Service)
	out, err := c.Try(args...)
	const missingKey, notListable = 2, 3
	var entries spec.Dict
	switch {
	case err != nil:
		return err
	case out.Status == 0:
		entries = o.parse(out.Stdout)
	case out.Status == missingKey && !o.FailKey:
		entries = spec.Dict{{Key: key}}
		c.Set("msg", key+" is not in "+o.Database)
	case out.Status == missingKey:
		return fmt.Errorf("the key %s could not be found in the database %s", key, o.Database)
	case out.Status == notListable:
		return fmt.Errorf("the database %s cannot be listed: give a key", o.Database)
	default:
		return fmt.Errorf("getent does not know the database %s", o.Database)
	}
	c.Set("ansible_facts", host.Fields{"getent_" + o.Database: entries})
	return nil
})

// parse gives a name its fields, or a list of such lists if it has several entries.
func (o *getentOptions) parse(listing string) spec.Dict {
	if o.Split == "" && slices.Contains([]string{"passwd", "shadow", "group", "gshadow"}, o.Database) {
		o.Split = ":"
	}
	rows, entries := map[string][][]string{}, spec.Dict{}
	for _, line := range host.Lines(listing) {
		fields := strings.Fields(line)
		if o.Split != "" {
			fields = strings.Split(line, o.Split)
		}
		if len(fields) == 0 {
			continue
		}
		name := fields[0]
		if rows[name] == nil {
			entries = append(entries, spec.Entry{Key: name})
		}
		rows[name] = append(rows[name], fields[1:])
	}
	for i, entry := range entries {
		entries[i].Value = rows[entry.Key]
		if len(rows[entry.Key]) == 1 {
			entries[i].Value = rows[entry.Key][0]
		}
	}
	return entries
}
