// Package spec turns a struct of typed options into a module's declaration, and a task's
// arguments into a value of that struct. Validation and the manual both come from here.
//
// A field is an option if it has an opt tag:
//
//	Path  string `opt:"path|dest|name,path,required" help:"The file to edit."`
//	State string `opt:"state" default:"present" choices:"absent present" help:"..."`
//	Line  *string `opt:"line" excludes:"block" help:"..."`
//
// The tag holds the name and its aliases, then flags: required, secret (a password), path (expand
// ~ and $VAR), nonempty and nullable. A name that starts with "_" is left out of the manual; "_raw_params" takes
// the free-form argument, and a Dict named "_others" the arguments that no field takes. Embedded
// structs add their options.
//
// A field may be a string, bool, int, float64, Dict, a struct of sub-options, a slice of those,
// or any, which takes the value unconverted. A pointer or slice stays nil when the option is not
// given.
//
// # Empty is not unset
//
// A variable that came out empty must not stand for a default where Ansible would stop. So a text
// option is one of three kinds, chosen by what Ansible does with "":
//
//   - a string, if Ansible takes "" for not given, or uses it as it is;
//   - a string with the flag nonempty, if Ansible fails. The Decoder then refuses "";
//   - a *string, if "" has a meaning of its own, or fails only on some of the module's paths.
//
// A null counts as not given, unless the option has a default or choices, or is required. It is then
// "" for text, and an error for any other type. The flag nullable marks an option whose default is
// playhead's own, so that a null may ask for it.
package spec

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// Spec declares a module.
type Spec struct {
	Name     string
	FullName string // with its collection; ansible.builtin unless given
	Aliases  []string
	Summary  string
	Note     string // a limit that the manual should state

	CheckMode bool // it can predict its change; otherwise check mode skips it
	DiffMode  bool
	Traits    Traits

	Options  []Option // derived from the struct
	FreeForm bool     // derived: it takes "_raw_params"
}

// Option is one argument of a module.
type Option struct {
	Name     string
	Aliases  []string
	Type     string // str, path, bool, int, float, list, dict or raw
	Default  string
	Choices  []string
	Required bool
	Secret   bool // masked in results and on screens
	Help     string
}

// Declaration is a Spec whose options are worked out on first use, since start-up time counts.
type Declaration struct {
	spec    Spec
	options reflect.Type
	derive  sync.Once
}

// Declare joins a Spec to its struct of options.
func Declare[O any](s Spec) *Declaration {
	return &Declaration{spec: s, options: reflect.TypeFor[O]()}
}

// Names returns the short name and its aliases.
func (d *Declaration) Names() []string { return append([]string{d.spec.Name}, d.spec.Aliases...) }

// Traits is quicker than Spec, which works out the options.
func (d *Declaration) Traits() Traits { return d.spec.Traits }

// Spec returns the whole declaration.
func (d *Declaration) Spec() *Spec {
	d.derive.Do(func() {
		if d.spec.FullName == "" {
			d.spec.FullName = "ansible.builtin." + d.spec.Name
		}
		for _, f := range fieldsOf(d.options) {
			if f.Name == "_raw_params" {
				d.spec.FreeForm = true
			}
			if !f.hidden() {
				d.spec.Options = append(d.spec.Options, f.Option)
			}
		}
	})
	return &d.spec
}

type field struct {
	Option
	index    []int
	path     bool
	nonEmpty bool
	nullable bool
	excludes []string
}

func (f *field) hidden() bool { return strings.HasPrefix(f.Name, "_") }

var fieldCache sync.Map // reflect.Type → []field

func fieldsOf(t reflect.Type) []field {
	if known, ok := fieldCache.Load(t); ok {
		return known.([]field)
	}
	var fields []field
	for _, member := range reflect.VisibleFields(t) {
		if tag, ok := member.Tag.Lookup("opt"); ok {
			fields = append(fields, parseField(member, tag))
		}
	}
	fieldCache.Store(t, fields)
	return fields
}

func parseField(member reflect.StructField, tag string) field {
	parts := strings.Split(tag, ",")
	names := strings.Split(parts[0], "|")
	f := field{
		Option: Option{
			Name:    names[0],
			Aliases: names[1:],
			Type:    typeName(member.Type),
			Default: member.Tag.Get("default"),
			Choices: strings.Fields(member.Tag.Get("choices")),
			Help:    member.Tag.Get("help"),
		},
		index:    member.Index,
		excludes: strings.Fields(member.Tag.Get("excludes")),
	}
	flags := map[string]*bool{"required": &f.Required, "secret": &f.Secret, "path": &f.path, "nonempty": &f.nonEmpty, "nullable": &f.nullable}
	for _, flag := range parts[1:] {
		if flags[flag] == nil {
			panic("option " + f.Name + " has the unknown flag " + flag)
		}
		*flags[flag] = true
	}
	if f.path && f.Type == "str" {
		f.Type = "path"
	}
	if member.Type.Kind() == reflect.Bool && f.Default == "" {
		f.Default = "false"
	}
	return f
}

var typeNames = map[reflect.Kind]string{
	reflect.String: "str", reflect.Bool: "bool", reflect.Int: "int", reflect.Int64: "int", reflect.Float64: "float",
	reflect.Slice: "list", reflect.Struct: "dict",
}

func typeName(t reflect.Type) string {
	switch {
	case t == dictType:
		return "dict"
	case t.Kind() == reflect.Pointer:
		return typeName(t.Elem())
	}
	return cmp.Or(typeNames[t.Kind()], "raw")
}

// Given lists, by name, the options of a decoded struct that hold something. It is for modules
// that write their options into a file.
func Given(options any) Dict {
	var given Dict
	value := reflect.ValueOf(options)
	for _, f := range fieldsOf(value.Type()) {
		if member := value.FieldByIndex(f.index); !member.IsZero() {
			given = append(given, Entry{f.Name, reflect.Indirect(member).Interface()})
		}
	}
	slices.SortFunc(given, func(a, b Entry) int { return strings.Compare(a.Key, b.Key) })
	return given
}
