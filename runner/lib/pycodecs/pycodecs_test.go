package pycodecs

import (
	"encoding/hex"
	"testing"
)

// The expected bytes are those of Python's str.encode.
func TestNamesGivePythonsBytes(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"UTF_8", "é", "c3a9"},
		{"utf-8-sig", "a", "efbbbf61"},
		{"utf-16", "a", "fffe6100"},
		{"utf_16_be", "a", "0061"},
		{"utf-32", "a", "fffe000061000000"},
		{"iso8859-15", "€", "a4"},
		{"iso8859-2", "\u0085ł", "85b3"},
		{"cp1251", "я", "ff"},
		{"cp437", "é", "82"},
		{"shift_jis", "日", "93fa"},
		{"euc-kr", "한", "c7d1"},
		{"gbk", "中", "d6d0"},
		{"big5", "中", "a4a4"},
	} {
		data, err := Lookup(c.name).NewEncoder().Bytes([]byte(c.text))
		if got := hex.EncodeToString(data); err != nil || got != c.want {
			t.Errorf("%s of %q = %s, %v; want %s", c.name, c.text, got, err, c.want)
		}
	}
	if Lookup("no-such-encoding") != nil {
		t.Error("an unknown name has an encoding")
	}
}
