package templating_test

import (
	"os"
	"strings"
	"testing"

	"playhead/templating"
)

func TestYAMLIsReadHoweverItWasSaved(t *testing.T) {
	const clean = "a: 1\nb: |\n  x\n  y\nc: [yes, 'no']\n"
	const want = `{"a": 1, "b": "x\ny\n", "c": [true, "no"]}`
	for name, text := range map[string]string{
		"clean":            clean,
		"CRLF":             strings.ReplaceAll(clean, "\n", "\r\n"),
		"BOM":              "\ufeff" + clean,
		"markers":          "---\n" + clean + "...\n",
		"no final newline": strings.TrimSpace(clean),
		"tab after colon":  strings.Replace(clean, "a: ", "a:\t", 1),
		"JSON with tabs":   "{\n\t" + want[1:],
		"JSON with a BOM":  "\ufeff" + want,
	} {
		if v, err := templating.ParseYAML([]byte(text), "v.yml", nil); oneLine(v) != want {
			t.Errorf("%s: %s, %v", name, oneLine(v), err)
		}
	}
}

func TestBadYAMLNamesItsLineAndCause(t *testing.T) {
	for text, want := range map[string][2]string{
		"a: 1\nb: {{ x }}\n":     {"v.yml:2:", "quote"},
		"a: 1\nb: {{ x }}/y\n":   {"v.yml:2:", "quote"},
		"a:\n\tb: 1\n":           {"v.yml:2:", "tab"},
		"a:\u00a01\nb: 2\n":      {"v.yml:", "no-break"},
		"a: 1\nb: c: d\n":        {"v.yml:2:", "quote"},
		"a: 1\n---\nb: 2\n":      {"v.yml:", "document"},
		"a: 1\nb: caf\xe9 x\n":   {"v.yml:2", "UTF-8"},
		"a: 1\nb: 2\nc: *nope\n": {"v.yml:3:", "nope"},
	} {
		_, err := templating.ParseYAML([]byte(text), "v.yml", nil)
		failure, _ := err.(*templating.Error) //nolint:errorlint // the exact type is promised
		if failure == nil || !strings.HasPrefix(err.Error(), want[0]) || !strings.Contains(failure.Msg+failure.Hint, want[1]) {
			t.Errorf("%q: got %#v, want %q", text, err, want)
		}
	}
}

func TestVaultedFiles(t *testing.T) {
	sealed := templating.Str(must((&templating.Env{}).Render(trusted("{{ 'key: swordfish' | vault('right', vault_id='prod') }}"), nil)))
	open := func(text string, passwords ...string) (string, error) {
		vault := templating.NewVault()
		for _, password := range passwords {
			vault.AddPassword("", []byte(password))
		}
		v, err := templating.ParseYAML([]byte(text), "v.yml", vault)
		return vault.Mask(oneLine(v)), err
	}
	for _, text := range []string{sealed, strings.ReplaceAll(sealed, "\n", "\r\n"), "\ufeff" + sealed} {
		if got, err := open(text, "wrong", "right"); got != `{"key": "********"}` {
			t.Errorf("%.40q: %s, %v", text, got, err)
		}
	}
	for want, err := range map[string]error{
		"password":       second(open(sealed)),
		"vault password": second(open(sealed, "wrong")),
		"damaged":        second(open(sealed[:60], "right")),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func second(_ string, err error) error { return err }

func TestALockedValueFailsOnlyWhenUsed(t *testing.T) {
	env, vars := &templating.Env{}, scope{must(templating.Reader{}.Load("testdata/vars.yml")).(*templating.Dict)}
	if v, err := env.Render(trusted("{{ num }}"), vars); v != 3 {
		t.Errorf("%v, %v", v, err)
	}
	if v, err := env.Render(trusted("{{ secret | default('d') }}"), vars); err == nil {
		t.Errorf("default hid a missing password: %v", v)
	}
}

// FuzzYAML checks that whatever is read can be written, and read again.
func FuzzYAML(f *testing.F) {
	f.Add(must(os.ReadFile("testdata/vars.yml")))
	f.Add([]byte("a: &a {b: [1:30, 0x1f, 2020-01-01, !!set {x}]}\nc: {<<: *a, ? d : >-\n}\n"))
	f.Add([]byte(`{"a": [1e3, "\ud83d\ude00", null]}`))
	f.Add([]byte("$ANSIBLE_VAULT;1.2;AES256;id\n36310a36320a3633\n"))
	vault := templating.NewVault()
	vault.AddPassword("id", []byte("password"))
	f.Fuzz(func(t *testing.T, data []byte) {
		v, err := templating.ParseYAML(data, "v.yml", vault)
		if err != nil {
			return
		}
		written := templating.ToYAML(v)
		if _, err := templating.ParseYAML([]byte(written), "v.yml", nil); err != nil {
			t.Errorf("%q: %v", written, err)
		}
	})
}
