// Package codec writes playbook values as bytes and reads them back, losing nothing: not the order or the types of
// keys, nor which text is trusted, nor where it was written, nor which is secret.
//
// A value is a tag and what that tag calls for. Numbers are varints, and texts have their length before them. The
// tags' numbers are stored in journals, so they never change.
package codec

import (
	"encoding/binary"
	"math"
	"math/big"

	"playhead/templating/internal/value"
	"playhead/templating/internal/vault"
)

const (
	tagNone byte = iota
	tagFalse
	tagTrue
	tagInt
	tagBig // its decimal digits
	tagFloat
	tagString
	tagBytes
	tagText     // the text, its place, whether it is quoted, its block's indent
	tagUnsealed // the plaintext, then the tagSealed value that it came from
	tagSealed   // the ciphertext, its place
	tagList
	tagTuple
	tagDict       // the count, then keys and values
	tagPlacedDict // its place, the count, then keys, their places and values
	tagDate       // seconds, nanoseconds, the zone's offset, whether it is a day only, whether it has a zone
	tagDuration
	tagData
	tagOmit
	tagSecret        // a secret, then the value in which it occurs
	tagPrivateSecret // the same, for one that is in the vault's private list too
)

type encoder struct {
	out     []byte
	secrets *vault.Vault
	files   map[string]int  // numbered from 1, as they are met
	marked  map[string]bool // the secrets that have been written
}

// Append adds the encoding of v to out.
func Append(out []byte, v any, secrets *vault.Vault) (_ []byte, err error) {
	defer value.Catch(&err)
	e := encoder{out: out, secrets: secrets}
	e.value(v, 0)
	return e.out, nil
}

func (e *encoder) tag(tag byte) { e.out = append(e.out, tag) }
func (e *encoder) number(n int) { e.out = binary.AppendVarint(e.out, int64(n)) }

func (e *encoder) flag(on bool) {
	n, _ := value.AsInt(on)
	e.number(n)
}

func (e *encoder) text(s string) {
	e.number(len(s))
	e.out = append(e.out, s...)
}

// place spells a file's name out once, after a 0, and by its number from then on.
func (e *encoder) place(at value.Pos) {
	number := e.files[at.File]
	e.number(number)
	if number == 0 {
		if e.files == nil {
			e.files = map[string]int{}
		}
		e.files[at.File] = len(e.files) + 1
		e.text(at.File)
	}
	e.number(at.Line)
	e.number(at.Col)
}

func (e *encoder) markSecrets(text string) {
	for _, secret := range vault.SecretsIn(e.secrets, text) {
		if e.marked[secret] {
			continue
		}
		if e.marked == nil {
			e.marked = map[string]bool{}
		}
		e.marked[secret] = true
		if e.secrets.Private().Mask(secret) != secret {
			e.tag(tagPrivateSecret)
		} else {
			e.tag(tagSecret)
		}
		e.text(secret)
	}
}

func (e *encoder) value(v any, depth int) {
	switch v.(type) {
	case int, *big.Int, float64, value.Date:
		if e.secrets.HasSecrets() && !vault.IsShort(v) {
			e.markSecrets(value.Str(v))
		}
	default:
		if text, ok := value.AsString(v); ok {
			e.markSecrets(text)
		}
	}
	switch v := v.(type) {
	case nil:
		e.tag(tagNone)
	case bool:
		if v {
			e.tag(tagTrue)
		} else {
			e.tag(tagFalse)
		}
	case int:
		e.tag(tagInt)
		e.number(v)
	case *big.Int:
		e.tag(tagBig)
		e.text(v.String())
	case float64:
		e.tag(tagFloat)
		e.out = binary.LittleEndian.AppendUint64(e.out, math.Float64bits(v))
	case string:
		e.tag(tagString)
		e.text(v)
	case value.Bytes:
		e.tag(tagBytes)
		e.text(string(v))
	case *value.Text:
		e.trusted(v)
	case value.Sealed:
		e.sealed(v)
	case []any:
		e.items(tagList, v, depth)
	case value.Tuple:
		e.items(tagTuple, v, depth)
	case *value.Dict:
		e.dict(v, value.Deeper(depth))
	case value.Date:
		e.date(v)
	case value.Duration:
		e.tag(tagDuration)
		e.number(int(v))
	case *value.Deferred:
		e.value(v.Value(), depth)
	case value.Data:
		e.tag(tagData)
		e.value(v.Value, value.Deeper(depth))
	default:
		if v != value.Omit {
			value.Fail("a value of Go's type %T cannot be stored: render it first", v)
		}
		e.tag(tagOmit)
	}
}

func (e *encoder) trusted(t *value.Text) {
	layout, from := value.Origin(t)
	if from != nil {
		e.tag(tagUnsealed)
		e.text(t.String())
		e.sealed(from)
		return
	}
	e.tag(tagText)
	e.text(t.String())
	e.place(t.Pos())
	e.flag(layout.Quoted)
	e.number(int(layout.BlockIndent))
}

func (e *encoder) sealed(s value.Sealed) {
	e.tag(tagSealed)
	e.text(s.Ciphertext())
	e.place(vault.Place(s))
}

func (e *encoder) items(tag byte, items []any, depth int) {
	e.tag(tag)
	e.number(len(items))
	for _, item := range items {
		e.value(item, value.Deeper(depth))
	}
}

func (e *encoder) dict(d *value.Dict, depth int) {
	placed := value.HasPlaces(d)
	if placed {
		e.tag(tagPlacedDict)
		e.place(d.Pos())
	} else {
		e.tag(tagDict)
	}
	e.number(d.Len())
	for key, member := range d.All() {
		if e.secrets.HidesKey(key) {
			e.markSecrets(vault.KeyText(key))
		}
		e.value(key, depth)
		if placed {
			e.place(d.KeyPos(key))
		}
		e.value(member, depth)
	}
}

func (e *encoder) date(d value.Date) {
	_, offset := d.Time.Zone()
	e.tag(tagDate)
	e.number(int(d.Time.Unix()))
	e.number(d.Time.Nanosecond())
	e.number(offset)
	e.flag(d.DayOnly)
	e.flag(d.Zoned)
}
