package lookup

import (
	"encoding/csv"
	"errors"
	"io"
	"os"
	"strings"

	"playhead/runner/lib/bom"
	"playhead/runner/lib/bounded"
	"playhead/templating/internal/python"
	"playhead/templating/internal/syntax"
	"playhead/templating/internal/value"
	"playhead/templating/internal/vault"
)

func (r *request) read(name string) string {
	data, err := bounded.ReadFile(r.findToRead("files", name))
	r.check(err)
	plain, err := r.Vault().Decrypt(data)
	r.check(err)
	if vault.IsEncrypted(data) {
		r.Vault().ConcealLines(string(plain))
	}
	return string(plain)
}

// findToRead counts the reading of a pipe or a device as an effect, since it takes the data away.
func (r *request) findToRead(subdir, name string) string {
	path := r.find(subdir, name)
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		r.effect()
	}
	return path
}

// readTable reads the file of an ini or csvfile lookup.
func (r *request) readTable(otherwise string) string {
	return bom.Trim(python.Decode(r.read(r.text("file", otherwise)), r.text("encoding", "utf-8"), python.KeepBytes))
}

// defaultResult is what ini and csvfile give for a key that the file lacks.
func (r *request) defaultResult(otherwise any) []any {
	switch v := r.option("default", otherwise); value.TypeName(v) {
	case "NoneType":
		return nil
	case "list":
		return value.Items(v)
	default:
		return []any{v}
	}
}

func file(r *request) []any {
	return r.each(func(name string) []any {
		text := r.read(name)
		if r.flag("lstrip", false) {
			text = strings.TrimLeftFunc(text, python.IsSpace)
		}
		if r.flag("rstrip", true) {
			text = strings.TrimRightFunc(text, python.IsSpace)
		}
		return []any{text}
	})
}

func unvault(r *request) []any { return r.each(func(name string) []any { return []any{r.read(name)} }) }

const templateOptions = "template_vars convert_data jinja2_native trim_blocks " +
	"variable_start_string variable_end_string comment_start_string comment_end_string"

func template(r *request) []any {
	options := syntax.Options{
		TrimBlocks:    r.flag("trim_blocks", true),
		VariableStart: r.text("variable_start_string", ""), VariableEnd: r.text("variable_end_string", ""),
		CommentStart: r.text("comment_start_string", ""), CommentEnd: r.text("comment_end_string", ""),
	}
	vars := r.dict("template_vars")
	return r.each(func(name string) []any {
		result := value.Defined(r.RenderFile(r.findToRead("templates", name), options, vars))
		if text, ok := value.AsString(result); ok {
			result = text
		}
		return []any{result}
	})
}

func csvFile(r *request) []any {
	return r.each(func(term string) []any {
		key, r := r.withInline(term)
		if key == "" {
			r.fail("it needs a key to search for")
		}
		delimiter := []rune(strings.NewReplacer("TAB", "\t", `\t`, "\t").Replace(r.text("delimiter", "TAB")))
		if len(delimiter) != 1 {
			r.fail("the delimiter must be one character, or TAB")
		}
		rows := csv.NewReader(strings.NewReader(r.readTable("ansible.csv")))
		rows.Comma = delimiter[0]
		rows.FieldsPerRecord = -1
		rows.LazyQuotes = true
		cell := func(row []string, option string, otherwise int) any {
			v, ok := python.Item(value.Strings(row), r.number(option, otherwise))
			if !ok {
				r.fail("a row has no column %d", r.number(option, otherwise))
			}
			return v
		}
		for {
			row, err := rows.Read()
			if errors.Is(err, io.EOF) {
				break
			}
			r.check(err)
			if cell(row, "keycol", 0) == key {
				return []any{cell(row, "col", 1)}
			}
		}
		return r.defaultResult(nil)
	})
}
