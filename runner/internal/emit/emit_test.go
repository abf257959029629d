package emit

import (
	"encoding/json"
	"math"
	"reflect"
	"strings"
	"testing"

	"playhead/runner/event"
	"playhead/templating"
)

const secret = "open-sesame"

// plant puts the secret in every text of a record that is not listed as safe.
func plant(t *testing.T, v reflect.Value, path string) {
	switch kind := v.Kind(); {
	case v.Type() == textType:
		v.SetString("say " + secret)
	case v.Type() == jsonType:
		v.SetBytes([]byte(`{"a": ["` + secret + `"]}`))
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		plant(t, v.Elem(), path)
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		plant(t, v.Index(1), path)
	case kind == reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() && !isSafe(v.Type(), field.Name) {
				plant(t, value, path+"."+field.Name)
			}
		}
	case kind == reflect.Map, kind == reflect.Interface, kind == reflect.Array:
		t.Errorf("%s is a %s, which masking does not look into", path, kind)
	}
}

func text(v any) string {
	text, _ := json.Marshal(v)
	return string(text)
}

func newSecrets() *Secrets { return &Secrets{vault: templating.NewVault()} }

func TestNoTextOfAnEventEscapesMasking(t *testing.T) {
	var e event.Event
	plant(t, reflect.ValueOf(&e).Elem(), "Event")
	before := text(e)
	s := newSecrets()
	s.AddPassword(secret)
	masked := s.protect(e)
	if got := text(masked); strings.Contains(got, secret) || strings.Count(got, Mask) != strings.Count(before, secret) || masked.Unmasked != nil {
		t.Errorf("it leaves\n%s", got)
	}
	if text(e) != before {
		t.Error("the original was changed")
	}
}

func TestEachSafeFieldExists(t *testing.T) {
	for _, table := range []map[reflect.Type]string{safe, delegates} {
		for record, names := range table {
			for name := range strings.FieldsSeq(names) {
				if _, ok := record.FieldByName(name); !ok {
					t.Errorf("%v has no field %s", record, name)
				}
			}
		}
	}
}

func TestOnlyPlainOutputMayShowAVaultedValue(t *testing.T) {
	s := newSecrets()
	s.vault.Conceal(secret)
	for kind, printed := range map[event.Type]bool{event.TypeResult: true, event.TypeOutput: false, event.TypeHazard: false} {
		e := s.protect(event.Event{Type: kind, Host: secret, Text: secret})
		if e.Text != Mask || e.Host != secret || (e.Unmasked != nil) != printed {
			t.Errorf("%s is sent as %+v", kind, e)
		}
	}
}

func TestKeysAreMaskedUnlessTheyCouldBeFields(t *testing.T) {
	s := newSecrets()
	for _, password := range []string{"Secret", "hunter22", "ansible", "stdout", "md5sum"} {
		s.AddPassword(password)
	}
	for key, want := range map[string]string{
		"Secret":                Mask,
		"hunter22":              Mask,
		"https://u:hunter22@db": "https://u:" + Mask + "@db",
		"ansible_facts":         "ansible_facts",
		"stdout":                "stdout",
		"md5sum":                "md5sum",
	} {
		if got := s.HideIn(templating.DictOf(key, "text")).(*templating.Dict).Keys()[0]; got != want {
			t.Errorf("%s is shown as %s", key, got)
		}
	}
}

func TestValuesAreMasked(t *testing.T) {
	s := newSecrets()
	s.AddPassword("a-token-as-a-key")
	s.AddPassword("12345678")
	s.AddPassword("ab")
	v := templating.DictOf("a-token-as-a-key", 1, "pin", 12345678, "short", []any{"ab", "cab"}, "ansible_password", "x")
	if got, want := string(JSON(HideByName(s.HideIn(v)))), `{"*": 1, "ansible_password": "*", "pin": "*", "short": ["*", "cab"]}`; got != strings.ReplaceAll(want, "*", Mask) {
		t.Errorf("got %s", got)
	}
}

func TestEveryFloatIsValidJSON(t *testing.T) {
	if got := string(JSON([]any{math.NaN(), math.Inf(-1), 1.0})); got != `["NaN", "-Infinity", 1.0]` {
		t.Errorf("got %s", got)
	}
}

func TestSourceHidesWhatIsWrittenUnderAPasswordsName(t *testing.T) {
	for written, want := range map[string]string{
		"ansible_password: hunter2":                   "ansible_password: *",
		"ansible_password: '{{ given }}'":             "ansible_password: '{{ given }}'",
		"ansible_become_pass: |\r\n  hunter2\r\nx: y": "ansible_become_pass: *\n  *\nx: y",
		"add_host: name=a ansible_ssh_pass=hunter2":   "add_host: name=a ansible_ssh_pass=*",
	} {
		if got := strings.Join(readable([]byte(written)), "\n"); got != strings.ReplaceAll(want, "*", Mask) {
			t.Errorf("%q is shown as %q", written, got)
		}
	}
}

func TestDiff(t *testing.T) {
	got := Diff([]any{templating.DictOf("before", "a\n", "after", "b\n", "after_header", "f"), templating.DictOf("dst_binary", 1)}, 3)
	if want := "--- before\n+++ after: f\n@@ -1 +1 @@\n-a\n+b\ndiff skipped: the destination file is binary\n"; got != want {
		t.Errorf("got %q", got)
	}
}
