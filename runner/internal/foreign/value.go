package foreign

import (
	"encoding/base64"
	"fmt"
	"unicode/utf8"

	"playhead/templating"
)

// encode writes a value as helper/wire.py describes. Templates stay templates only where they were written by an
// author: not inside Data.
func encode(v any) string { return string(templating.JSON(tagged(v, true), templating.JSONStyle{})) }

func tagged(v any, trusted bool) any {
	items := []any{}
	switch v := v.(type) {
	case templating.Data:
		return tagged(v.Value, false)
	case []any:
		for _, item := range v {
			items = append(items, tagged(item, trusted))
		}
		return items
	case *templating.Dict:
		for key, item := range v.All() {
			items = append(items, key, tagged(item, trusted))
		}
		return templating.DictOf("pairs", items)
	case *templating.Text:
		if ciphertext, ok := templating.Ciphertext(v); ok {
			return templating.DictOf("decrypted", []any{v.String(), ciphertext})
		}
		if trusted || !v.IsTemplate() {
			return templating.DictOf("trusted", v.String())
		}
	case string:
		if !utf8.ValidString(v) {
			return templating.DictOf("bytes", base64.StdEncoding.EncodeToString([]byte(v)))
		}
	}
	if kind := templating.TypeName(v); kind == "date" || kind == "datetime" {
		return templating.DictOf("date", templating.Str(v))
	}
	return v
}

// decoder reads what a plugin gave. Only a vars plugin may leave templates and vault values in it.
type decoder struct {
	source string
	vault  *templating.Vault
	render func(template string) any // if set, it gives the value of text that is still trusted
}

func (d decoder) decode(text string) (any, error) {
	v, err := templating.ParseJSON([]byte(text))
	return d.untagged(v), err
}

func (d decoder) dict(text string) (*templating.Dict, error) {
	return asDict(d.decode(text))
}

func asDict(v any, err error) (*templating.Dict, error) {
	dict, ok := v.(*templating.Dict)
	if err == nil && !ok {
		err = fmt.Errorf("it gave a %s, not a dictionary", templating.TypeName(v))
	}
	return dict, err
}

func (d decoder) untagged(v any) any {
	switch v := v.(type) {
	case []any:
		for i, item := range v {
			v[i] = d.untagged(item)
		}
	case *templating.Dict:
		for kind, content := range v.All() {
			return d.content(kind, content)
		}
	}
	return v
}

func (d decoder) content(kind, content any) any {
	text, _ := content.(string)
	switch {
	case kind == "pairs":
		pairs, _ := d.untagged(content).([]any)
		return templating.DictOf(pairs...)
	case kind == "bytes":
		data, _ := base64.StdEncoding.DecodeString(text)
		return string(data)
	case kind == "date":
		date, _ := templating.ParseYAMLData([]byte(text))
		return date
	case kind == "trusted" && d.source != "":
		return templating.Trust(text, templating.Pos{File: d.source})
	case kind == "trusted" && d.render != nil:
		return d.render(text)
	case kind == "vault":
		return templating.Encrypted(text, templating.Pos{File: d.source}, d.vault)
	}
	return text
}
