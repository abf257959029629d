package templating_test

import (
	"errors"
	"strings"
	"testing"

	"playhead/templating"
)

func TestASpoiledVaultNamesItsCause(t *testing.T) {
	whole := must(new(templating.Env).Render(trusted("{{ 'v: 1' | vault('pw') }}"), nil)).(string)
	header, body, _ := strings.Cut(whole, "\n")
	vault := templating.NewVault()
	vault.AddPassword("default", []byte("pw"))
	for text, want := range map[string]string{
		header + "\n<<<<<<< HEAD\n" + body + "=======\n" + body + ">>>>>>> other\n": "merge conflict",
		"<<<<<<< HEAD\n" + whole + "=======\n" + whole + ">>>>>>> other\n":          "merge conflict",
		"\xff\xfe" + strings.Join(strings.Split(whole, ""), "\x00") + "\x00":        "UTF-16",
		"\r\n" + strings.ReplaceAll(whole, "\n", "\r\n"):                            "blank line",
		"\n" + whole: "blank line",
	} {
		if _, err := templating.ParseYAML([]byte(text), "v.yml", vault); !errors.Is(err, templating.ErrVault) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: %v, want %s", text, err, want)
		}
	}
}
