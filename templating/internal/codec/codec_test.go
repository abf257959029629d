package codec

import (
	"bytes"
	"fmt"
	"math"
	"math/big"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"playhead/templating/internal/value"
	"playhead/templating/internal/vault"
)

func anyPlace(t *rapid.T) value.Pos {
	return value.Pos{File: rapid.SampledFrom([]string{"", "a.yml", "b.yml"}).Draw(t, "file"), Line: rapid.IntRange(0, 999).Draw(t, "line"), Col: 3}
}

func anyValue(t *rapid.T, depth int) any {
	text := string(rapid.SliceOf(rapid.Byte()).Draw(t, "text"))
	n, on := rapid.Int().Draw(t, "number"), rapid.Bool().Draw(t, "flag")
	sealed := vault.Inline(nil, text, anyPlace(t))
	scalars := []any{
		nil, on, n, math.Float64frombits(uint64(n)), float64(n), new(big.Int).Lsh(big.NewInt(int64(n|1)), 70), text, "{{ x }}", value.Bytes(text),
		value.TrustScalar("{{ x }}"+text, anyPlace(t), value.Layout{Quoted: on, BlockIndent: int32(n % 9)}), value.Omit, value.Duration(n),
		value.Date{Time: time.Unix(int64(n%1e10), 1000).In(time.FixedZone("", n%12*3600)), DayOnly: on, Zoned: n%12 != 0},
		sealed, value.Unsealed("{{ x }}", vault.Place(sealed), sealed),
	}
	kind := rapid.IntRange(0, 4).Draw(t, "kind")
	if depth == 0 || kind == 0 {
		return rapid.SampledFrom(scalars).Draw(t, "scalar")
	}
	items, dict := []any{}, value.NewDict()
	for range rapid.IntRange(0, 10).Draw(t, "size") {
		item, key := anyValue(t, depth-1), rapid.SampledFrom(scalars[:8]).Draw(t, "key")
		items = append(items, item)
		if on {
			dict.SetAt(key, item, anyPlace(t))
		} else {
			dict.Set(key, item)
		}
	}
	return []any{items, value.Tuple(items), dict, value.Data{Value: items}}[kind-1]
}

// describe shows all that must survive, without the encoder's help.
func describe(v any) string {
	var parts []string
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			parts = append(parts, describe(item))
		}
	case value.Tuple:
		parts = []string{describe([]any(v))}
	case value.Data:
		parts = []string{describe(v.Value)}
	case *value.Dict:
		for key, member := range v.All() {
			parts = append(parts, describe(key), v.KeyPos(key).String(), describe(member))
		}
	case *value.Text:
		layout, from := value.Origin(v)
		parts = []string{fmt.Sprint(v, v.Pos(), v.IsTemplate(), layout), describe(from)}
	case value.Sealed:
		parts = []string{v.Ciphertext(), vault.Place(v).String()}
	default:
		parts = []string{fmt.Sprint(v)}
	}
	return fmt.Sprintf("%T(%s)", v, strings.Join(parts, ","))
}

func TestValuesComeBackWhole(t *testing.T) {
	generator := rapid.Custom(func(t *rapid.T) any { return value.Data{Value: anyValue(t, 2)} })
	for seed := range 300 {
		v := generator.Example(seed)
		data, err := Append(nil, v, nil)
		if err != nil {
			t.Fatal(err)
		}
		if back, err := Decode(data, nil); err != nil || describe(back) != describe(v) {
			t.Fatalf("seed %d: %q came back as %q, %v", seed, describe(v), describe(back), err)
		}
		if _, err := Decode(data[:len(data)-1], nil); err == nil {
			t.Fatalf("seed %d: a value that was cut off was read", seed)
		}
	}
}

func TestSecretsStaySecret(t *testing.T) {
	before, after := vault.New(), vault.New()
	before.Conceal("hunter2")
	before.Conceal("pw")
	data, err := Append(nil, value.DictOf("url", "db://ann:hunter2@db", "pin", "pw"), before)
	if err == nil {
		_, err = Decode(data, after)
	}
	if got := after.Mask("hunter2 ann") + after.Mask("pw"); err != nil || got != "******** ann********" {
		t.Errorf("masked as %q, %v", got, err)
	}
}

func TestAScopeIsRefused(t *testing.T) {
	if _, err := Append(nil, []any{&value.Overlay{}}, nil); err == nil {
		t.Error("a Scope was stored")
	}
}

func FuzzDecode(f *testing.F) {
	generator := rapid.Custom(func(t *rapid.T) any { return value.Data{Value: anyValue(t, 1)} })
	for seed := range 20 {
		data, _ := Append(nil, generator.Example(seed), nil)
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		v, err := Decode(data, vault.New())
		if err != nil {
			return
		}
		first, _ := Append(nil, v, nil)
		again, err := Decode(first, nil)
		if second, _ := Append(nil, again, nil); err != nil || !bytes.Equal(first, second) {
			t.Errorf("%q became %q, %v", first, second, err)
		}
	})
}
