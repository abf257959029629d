// Package external runs a module that is not native: a program that the controller sends as a bundle.
package external

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
)

// Name is what a request calls this module. No playbook can.
const Name = "_external"

// Program is the file of a bundle that is run.
const Program = "playhead_module"

// Style is how a program takes its arguments.
type Style = string

// The styles of Ansible's modules.
const (
	Stdin    Style = "stdin"    // JSON on standard input
	JSONFile Style = "json"     // the name of a file of JSON
	Pairs    Style = "pairs"    // the name of a file of key=value words
	Embedded Style = "embedded" // JSON in place of Placeholder in its own text
)

// Placeholder marks where a program of the Embedded style wants its arguments.
const Placeholder = "<<INCLUDE_ANSIBLE_MODULE_JSON_ARGS>>"

// Request is the arguments of a call. The bundle, a zip archive, is the one file on offer.
type Request struct {
	Bundle      string   `opt:"bundle,required" json:"bundle"`    // its SHA-256
	Keep        bool     `opt:"keep" json:"keep"`                 // only put the bundle in the cache
	Release     string   `opt:"release" json:"release,omitempty"` // of the Ansible that made it
	Style       Style    `opt:"style" json:"style"`
	Input       string   `opt:"input" json:"input"`
	Pythons     []string `opt:"pythons" json:"pythons,omitempty"` // the first that the host has goes before Interpreter
	Interpreter []string `opt:"interpreter" json:"interpreter,omitempty"`
}

// Module runs a bundle. The program is told of check mode, and decides for itself.
var Module = host.Define(spec.Spec{Name: Name, CheckMode: true}, run)

func run(c *host.Call, r *Request) error {
	cache := cacheDirectory()
	if cache == "" && r.Keep {
		return errors.New("an async task whose module is not native needs a home directory that only this account can write")
	}
	scratch, err := c.TempDirIn(cmp.Or(cache, c.TempRoot()))
	if cache == "" || err != nil { // the home may be read-only
		scratch, err = c.TempDir()
		cache = scratch
	}
	if err != nil {
		return err
	}
	directory, err := install(c, cache, scratch, r.Bundle)
	if err != nil {
		return fmt.Errorf("cannot put the module on the host: %w", err)
	}
	if r.Keep {
		return nil
	}
	command, err := r.command(c, filepath.Join(directory, Program), scratch)
	if err != nil {
		return err
	}
	var out host.Output
	ran := false
	if r.Style == Stdin && cache != scratch && len(command.Args) > 1 {
		out, ran, err = runWarm(c, warmStart{command, baseFor(cache, directory, r.Release)})
	}
	if !ran {
		out, err = c.Run(command)
	}
	if err != nil {
		return err
	}
	return report(c, out)
}

// warmStart is a Python module's command, and the bundle from which a warm Python imports module_utils.
type warmStart struct {
	command host.Command
	base    string
}

func (r *Request) command(c *host.Call, program, scratch string) (host.Command, error) {
	command := host.Command{Args: r.Interpreter, AsTyped: true}
	if r.Pythons != nil {
		i := slices.IndexFunc(r.Pythons, func(name string) bool { return c.Find(name) != "" })
		if i < 0 {
			return command, errors.New("this module is not native and needs Python on the host: install python3 there, or set ansible_python_interpreter")
		}
		command.Args = slices.Insert(command.Args, 0, c.Find(r.Pythons[i]))
	}
	input := []byte(r.Input)
	if rest, isObject := bytes.CutPrefix(input, []byte("{")); isObject && r.Style != Pairs {
		// With its files in scratch, a module that is killed leaves none behind.
		quoted, _ := json.Marshal(scratch + "/")
		input = fmt.Appendf(nil, `{"_ansible_tmpdir": %s, %s`, quoted, rest)
	}
	file := filepath.Join(scratch, "args")
	switch r.Style {
	case Stdin:
		command.Args, command.Stdin = append(command.Args, program), bytes.NewReader(input)
		return command, nil
	case Embedded:
		text, err := os.ReadFile(program)
		if err != nil {
			return command, err
		}
		command.Args, input = append(command.Args, file), bytes.ReplaceAll(text, []byte(Placeholder), input)
	default:
		command.Args = append(command.Args, program, file)
	}
	return command, os.WriteFile(file, input, 0o600)
}
