package codec

import (
	"encoding/binary"
	"math"
	"math/big"
	"time"

	"playhead/templating/internal/value"
	"playhead/templating/internal/vault"
)

type decoder struct {
	rest    []byte
	secrets *vault.Vault
	files   []string
}

// Decode reads exactly one value, and has secrets remember what was secret in it.
func Decode(data []byte, secrets *vault.Vault) (v any, err error) {
	defer value.Catch(&err)
	d := decoder{rest: data, secrets: secrets}
	v = d.value(0)
	d.expect(len(d.rest) == 0)
	return v, nil
}

func (d *decoder) expect(whole bool) {
	if !whole {
		value.Fail("a stored value is damaged")
	}
}

func (d *decoder) take(size int) []byte {
	d.expect(size <= len(d.rest))
	taken := d.rest[:size]
	d.rest = d.rest[size:]
	return taken
}

func (d *decoder) tag() byte { return d.take(1)[0] }

func (d *decoder) number() int {
	n, size := binary.Varint(d.rest)
	d.expect(size > 0)
	d.take(size)
	return int(n)
}

// count reads the number of things that follow, each of which takes a byte at least.
func (d *decoder) count() int {
	n := d.number()
	d.expect(n >= 0 && n <= len(d.rest))
	return n
}

func (d *decoder) flag() bool   { return d.number() != 0 }
func (d *decoder) text() string { return string(d.take(d.count())) }

func (d *decoder) place() value.Pos {
	number := d.number()
	if number == 0 {
		d.files = append(d.files, d.text())
		number = len(d.files)
	}
	d.expect(number > 0 && number <= len(d.files))
	return value.Pos{File: d.files[number-1], Line: d.number(), Col: d.number()}
}

func (d *decoder) value(depth int) any {
	tag := d.tag()
	for ; tag == tagSecret || tag == tagPrivateSecret; tag = d.tag() {
		secret := d.text()
		d.secrets.Conceal(secret)
		if tag == tagPrivateSecret {
			d.secrets.Private().Conceal(secret)
		}
	}
	switch tag {
	case tagNone:
		return nil
	case tagFalse, tagTrue:
		return tag == tagTrue
	case tagInt:
		return d.number()
	case tagBig:
		n, ok := new(big.Int).SetString(d.text(), 10)
		d.expect(ok)
		return n
	case tagFloat:
		return math.Float64frombits(binary.LittleEndian.Uint64(d.take(8)))
	case tagString:
		return d.text()
	case tagBytes:
		return value.Bytes(d.text())
	case tagText:
		return value.TrustScalar(d.text(), d.place(), value.Layout{Quoted: d.flag(), BlockIndent: int32(d.number())})
	case tagUnsealed:
		plain := d.text()
		d.expect(d.tag() == tagSealed)
		from := d.sealed()
		d.secrets.ConcealLines(plain)
		return value.Unsealed(plain, vault.Place(from), from)
	case tagSealed:
		return d.sealed()
	case tagList:
		return d.items(value.Deeper(depth))
	case tagTuple:
		return value.Tuple(d.items(value.Deeper(depth)))
	case tagDict, tagPlacedDict:
		return d.dict(tag == tagPlacedDict, value.Deeper(depth))
	case tagDate:
		return d.date()
	case tagDuration:
		return value.Duration(d.number())
	case tagData:
		return value.Data{Value: d.value(value.Deeper(depth))}
	}
	d.expect(tag == tagOmit)
	return value.Omit
}

func (d *decoder) sealed() value.Sealed { return vault.Inline(d.secrets, d.text(), d.place()) }

// maxRoom bounds what is set aside on the word of a count, which damage may have made large at every level.
const maxRoom = 1024

func (d *decoder) items(depth int) []any {
	count := d.count()
	items := make([]any, 0, min(count, maxRoom))
	for range count {
		items = append(items, d.value(depth))
	}
	return items
}

func (d *decoder) dict(placed bool, depth int) *value.Dict {
	var at value.Pos
	if placed {
		at = d.place()
	}
	count := d.count()
	dict := value.NewDictAt(at, min(count, maxRoom))
	for range count {
		key := d.value(depth)
		if placed {
			at = d.place()
		}
		dict.SetAt(key, d.value(depth), at)
	}
	return dict
}

func (d *decoder) date() value.Date {
	moment := time.Unix(int64(d.number()), int64(d.number())).UTC()
	if offset := d.number(); offset != 0 {
		moment = moment.In(time.FixedZone("", offset))
	}
	return value.Date{Time: moment, DayOnly: d.flag(), Zoned: d.flag()}
}
