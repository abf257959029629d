package action

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"playhead/runner/internal/module/files"
	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
)

type templateOptions struct {
	Src           string `opt:"src,required" help:"The template on the controller. mode: preserve keeps its mode."`
	TrimBlocks    bool   `opt:"trim_blocks" default:"true" help:"Drop the first newline after a block tag."`
	LstripBlocks  bool   `opt:"lstrip_blocks" help:"Drop the spaces and tabs before a block tag."`
	Newline       string `opt:"newline_sequence" default:"\\n" help:"The line end to write: \\n, \\r or \\r\\n."`
	BlockStart    string `opt:"block_start_string" default:"{%" help:"What opens a block."`
	BlockEnd      string `opt:"block_end_string" default:"%}" help:"What closes a block."`
	VariableStart string `opt:"variable_start_string" default:"{{" help:"What opens an expression."`
	VariableEnd   string `opt:"variable_end_string" default:"}}" help:"What closes an expression."`
	CommentStart  string `opt:"comment_start_string" default:"{#" help:"What opens a comment."`
	CommentEnd    string `opt:"comment_end_string" default:"#}" help:"What closes a comment."`
	Encoding      string `opt:"output_encoding" default:"utf-8" help:"The encoding to write."`
	RemoteSrc     bool   `opt:"remote_src" help:"A template is always on the controller: true is refused."`
	Decrypt       bool   `opt:"decrypt" default:"true" help:"Has no effect, as in Ansible: a vaulted template is always decrypted."`
	LocalFollow   bool   `opt:"local_follow" default:"true" help:"Has no effect, as in Ansible. It belongs to copy."`
	files.Placing
}

var templateModule = spec.Declare[templateOptions](spec.Spec{
	Name: "template", Summary: "Render a Jinja template to a file on the host.", CheckMode: true, DiffMode: true,
	Traits: spec.WritesFile | spec.CanPredict | spec.Settles | spec.Undoable,
})

func template(t *Task, o *templateOptions) (request, error) {
	if o.RemoteSrc {
		return request{}, errors.New("a template is read on the controller, so remote_src cannot be true; fetch it first")
	}
	newline := strings.NewReplacer(`\n`, "\n", `\r`, "\r").Replace(o.Newline)
	if !slices.Contains([]string{"\n", "\r", "\r\n"}, newline) {
		return request{}, fmt.Errorf(`newline_sequence is %q, but must be \n, \r or \r\n`, o.Newline)
	}
	encoding, err := host.Encoding(o.Encoding)
	if err != nil {
		return request{}, err
	}
	path, err := t.findFile("templates", o.Src)
	if err != nil {
		return request{}, err
	}
	args := t.argsWithout("trim_blocks", "lstrip_blocks", "newline_sequence", "output_encoding", "block_start_string",
		"block_end_string", "variable_start_string", "variable_end_string", "comment_start_string", "comment_end_string")
	if t.unrendered {
		return t.place(args, path, offerData(filepath.Base(path), nil))
	}
	text, err := t.Templar.RenderFile(path, t.Vars, t.Args)
	if err != nil {
		return request{}, err
	}
	data, err := encoding.NewEncoder().Bytes([]byte(text))
	if err != nil {
		return request{}, fmt.Errorf("what %s gives cannot be written in %s: %w", o.Src, o.Encoding, err)
	}
	return t.place(args, path, offerData(filepath.Base(path), data))
}
