package value

import (
	"strconv"

	"playhead/runner/lib/orderedjson"
)

// ParseJSON reads one JSON value as Python does, keeping the order of keys. Its strings are data.
func ParseJSON(source string) (any, error) { return parseJSON(source, jsonData{}) }

// ParseTrustedJSON is ParseJSON for a file that an author wrote: its strings are *Text, with positions.
func ParseTrustedJSON(source, file string) (any, error) {
	return parseJSON(source, jsonFile{file: file})
}

func parseJSON(source string, maker orderedjson.Maker[*Dict]) (any, error) {
	v, err := orderedjson.Parse(source, maker)
	if err != nil {
		return nil, Errorf("%w", err)
	}
	return v, nil
}

type jsonData struct{}

func (jsonData) Text(text string, _ orderedjson.Place) any { return text }
func (jsonData) Object(orderedjson.Place) *Dict            { return NewDict() }

func (jsonData) Number(written string) any {
	if n, ok := ParseDigits(written, 10); ok {
		return n
	}
	f, _ := strconv.ParseFloat(written, 64) // out of range is infinity, as in Python
	return f
}

func (jsonData) Member(d *Dict, key string, v any, _ orderedjson.Place) *Dict {
	d.Set(key, v)
	return d
}

type jsonFile struct {
	jsonData
	file string
}

func (j jsonFile) pos(at orderedjson.Place) Pos {
	line, column := at()
	return Pos{j.file, line, column}
}

func (j jsonFile) Text(text string, at orderedjson.Place) any {
	return TrustScalar(text, j.pos(at), Layout{Quoted: true})
}

func (j jsonFile) Object(at orderedjson.Place) *Dict { return NewDictAt(j.pos(at), 0) }

func (j jsonFile) Member(d *Dict, key string, v any, at orderedjson.Place) *Dict {
	d.SetAt(key, v, j.pos(at))
	return d
}
