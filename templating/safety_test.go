package templating_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"playhead/templating"
	"playhead/templating/internal/filter"
)

// throughEveryFilter renders a variable, bare and in containers, through each filter, and reports the results of those that accept it.
func throughEveryFilter(env *templating.Env, vars scope, name string, check func(template string, result any)) {
	for _, f := range filter.FilterNames() {
		for _, input := range []string{"X", "[X]", "{'k': X}", "[{'key': 'k', 'value': X}]"} {
			for _, args := range []string{"", "(X)", "([X])", "(X, X)", "('a', X)"} {
				if f == "password_hash" || f == "vault" { // slow by design
					continue
				}
				template := strings.ReplaceAll("{{ "+input+" | "+f+args+" }}", "X", name)
				if result, err := env.Render(trusted(template), vars); err == nil {
					check(template, result)
				}
			}
		}
	}
}

func TestNoFilterTurnsDataIntoATemplate(t *testing.T) {
	const code = "{{ 111 * 111 }}"
	env := &templating.Env{}
	vars := scope{templating.DictOf("stdout", code, "document", `{"k": "`+code+`"}`)}
	for _, name := range []string{"stdout", "document"} {
		accepted := 0
		throughEveryFilter(env, vars, name, func(template string, result any) {
			accepted++
			again, err := env.Render(trusted("{{ fact }}"), scope{templating.DictOf("fact", result)})
			if err != nil || strings.Contains(oneLine(again), "12321") {
				t.Errorf("%s was evaluated: %s, %v", template, oneLine(again), err)
			}
		})
		if accepted < 200 {
			t.Errorf("only %d calls were accepted", accepted)
		}
	}
}

func TestDataIsNeverACondition(t *testing.T) {
	env, vars := &templating.Env{}, scope{templating.DictOf("stdout", "1 == 1")}
	for _, condition := range []any{"1 == 1", trusted("{{ stdout }}"), trusted("true and {{ stdout }}")} {
		if holds, err := env.Condition(condition, vars); err == nil {
			t.Errorf("%v gave %v, and was not refused", condition, holds)
		}
	}
}

func TestWhatIsMadeFromASecretIsMasked(t *testing.T) {
	for _, expression := range []string{
		"secret", "secret | upper", "secret | b64encode", "secret | reverse", "secret | hash('md5')", "secret[1:]",
		"secret | regex_replace('h', 'H')", "[secret] | map('title') | first", "{'k': secret} | to_json | b64encode",
		"('u:' ~ secret) | b64encode", "[secret] | json_query('reverse([0])')", "secret | regex_findall('unt.*') | first",
		"'other words' | vault('pw') | unvault('pw')",
	} {
		env, vars := fixture()
		text := templating.Str(must(env.Render(trusted("{{ "+expression+" }}"), vars)))
		if masked := env.Vault.Mask(text); masked != "********" {
			t.Errorf("%s is shown as %q", expression, masked)
		}
	}
}

func TestErrorsHoldNoSecret(t *testing.T) {
	env, vars := fixture()
	for _, expression := range []string{"secret | human_to_bytes", "d[secret]", "secret | from_json", "1 | json_query(secret ~ '[')"} {
		if _, err := env.Render(trusted("{{ "+expression+" }}"), vars); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", expression, err)
		}
	}
}

func TestTemplatesAreBounded(t *testing.T) {
	env, vars := fixture()
	for template, want := range map[string]string{
		"{{ forever }}":                                               "levels deep",
		"{{ lookup('template', 'self.j2') }}":                         "levels deep",
		"{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}":             "levels deep",
		"{{ " + strings.Repeat("-", 5000) + "1 }}":                    "deep",
		"{{ 'a' * 10**10 }}":                                          "limit",
		"{{ [1] * 10**10 }}":                                          "limit",
		"{{ range(10**10) | list }}":                                  "limit",
		"{{ 'a' | center(10**10) }}":                                  "limit",
		"{{ lines | indent(10**10) }}":                                "limit",
		"{{ '%9999999999s' % 1 }}":                                    "limit",
		"{{ l | product(repeat=50) }}":                                "limit",
		"{{ range(30) | permutations }}":                              "limit",
		"{{ range(60) | combinations(30) }}":                          "limit",
		"{{ l | batch(10**10, 0) }}":                                  "limit",
		"{{ l | slice(10**10) }}":                                     "limit",
		"{{ ('a' * 10**5) | replace('a', 'b' * 10**5) }}":             "limit",
		"{{ l | json_query('[@, @] | ' * 1000 ~ '@') }}":              "more than",
		"{% set x = l %}{{ x.append(x) }}{{ x | flatten }}":           "levels deep",
		"{% set x = l %}{{ x.append(x) }}{{ x | to_json }}":           "levels deep",
		"{% set unused = 'a' * 10**10 %}":                             "limit",
		"{% set x = [] %}{{ x.append([1] | product(repeat=10**9)) }}": "limit",
		"{{ ('[' * 100000) | from_json }}":                            "deep",
		"{{ 9 ** (9 ** 9) }}":                                         "integer",
		"{{ lookup('sequence', 'start=1 end=99999999999') }}":         "limit",
	} {
		if _, err := env.Render(trusted(template), vars); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %v, want an error with %q", template, err, want)
		}
	}
}

func TestYAMLIsBounded(t *testing.T) {
	laughs := "a0: &a0 [x, x]\n"
	for i := range 40 {
		laughs += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for text, want := range map[string]string{
		laughs:       "alias",
		"a: &a [*a]": "inside",
		"a: " + strings.Repeat("[", 5000) + strings.Repeat("]", 5000): "deep",
	} {
		if _, err := templating.ParseYAML([]byte(text), "v.yml", nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v, want an error with %q", text, err, want)
		}
	}
}

func TestNoEffectsHoldsCommandsBack(t *testing.T) {
	env := &templating.Env{NoEffects: true}
	for _, template := range []string{"{{ lookup('pipe', 'true') }}", "{{ query('lines', 'true', errors='ignore') }}"} {
		if _, err := env.Render(trusted(template), nil); !errors.Is(err, templating.ErrEffect) {
			t.Errorf("%s: %v", template, err)
		}
	}
}

func TestOddArgumentsNeverCrashAFilterOrTest(t *testing.T) {
	odd := []string{
		"none", "-1", "0", "9223372036854775807", "2**70", "1e400", "''", "'é'", "'::/0'", "'10.0.0.1'",
		"[]", "[[], none]", "d", "omit", "day", "[missing]",
	}
	var calls []string
	for _, name := range filter.FilterNames() {
		if name != "password_hash" && name != "vault" { // slow by design
			calls = append(calls, "| "+name)
		}
	}
	for _, name := range filter.TestNames() {
		if name[0] >= 'a' {
			calls = append(calls, "is "+name)
		}
	}
	env, vars := fixture()
	for _, call := range calls {
		for i, input := range odd {
			for j, arg := range append(odd, "") {
				second := odd[(i+3*j)%len(odd)]
				for _, args := range []string{arg, second + ", " + arg} {
					template := "{{ (" + input + ") " + call + "(" + args + ") }}"
					if crash := crashOf(env, template, vars); crash != nil {
						t.Errorf("%s: %v", template, crash)
					}
				}
			}
		}
	}
}

func crashOf(env *templating.Env, template string, vars scope) (crash any) {
	defer func() { crash = recover() }()
	_, _ = env.Render(trusted(template), vars) // an error is a fine answer
	return nil
}

func TestASecretStaysMaskedWhenAnOperatorEscapesIt(t *testing.T) {
	for _, template := range []string{"{{ ('' | safe) + hidden }}", "{{ hidden.encode() ~ '' }}"} {
		env, vars := fixture()
		vars.vars.Set("hidden", must(env.Render(trusted("{{ 'plum<é>tart' | vault('pw') | unvault('pw') }}"), vars)))
		shown := env.Vault.Mask(templating.Str(must(env.Render(trusted(template), vars))))
		if strings.Contains(shown, "tart") {
			t.Errorf("%s shows %s", template, shown)
		}
	}
}
