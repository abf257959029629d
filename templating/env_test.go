package templating_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"playhead/templating"
)

func TestAnErrorHasAPlaceAndAHint(t *testing.T) {
	env, vars := fixture()
	for template, want := range map[string]string{
		"ab {{ wrod }}":               "test.yml:1:7: 'wrod' is undefined; did you mean 'word'?",
		"{{ l | lngth }}":             "test.yml:1:8: there is no filter named 'lngth'; did you mean 'length'?",
		"{{ l | sort(revers=true) }}": "test.yml:1:8: sort: it has no argument named 'revers'; did you mean 'reverse'?",
	} {
		_, err := env.Render(trusted(template), vars)
		if failure := new(templating.Error); !errors.As(err, &failure) || err.Error()+"; "+failure.Hint != want {
			t.Errorf("%s: %v; %s", template, err, failure.Hint)
		}
	}
}

func TestRenderingNeverChangesSharedVariables(t *testing.T) {
	env, vars := fixture()
	template := trusted("{% set _ = l.append(4) %}{% set _ = (nested | combine({})).x.y.pop() %}{{ [l | sort, nested.x.y] }}")
	var hosts sync.WaitGroup
	for range 8 {
		hosts.Go(func() {
			if v, err := env.Render(template, vars); oneLine(v) != "[[1, 2, 3, 4], [1]]" {
				t.Errorf("%s, %v", oneLine(v), err)
			}
		})
	}
	hosts.Wait()
}

// unlisted holds variables that it does not name, as hostvars holds the implicit localhost.
type unlisted struct{ scope }

func (unlisted) Names() []string { return nil }

func TestAScopeMayHoldMoreThanItLists(t *testing.T) {
	vars := scope{templating.DictOf("hosts", unlisted{scope{templating.DictOf("localhost", 1)}})}
	v, err := (&templating.Env{}).Render(trusted("{{ [hosts | list, 'localhost' in hosts, hosts.localhost] }}"), vars)
	if oneLine(v) != "[[], true, 1]" {
		t.Errorf("%s, %v", oneLine(v), err)
	}
}

func BenchmarkCondition(b *testing.B) {
	_, vars := fixture()
	env, condition := &templating.Env{}, trusted("word is defined and num | int > 2 and 'a' in words")
	b.ReportAllocs()
	for b.Loop() {
		must(env.Condition(condition, vars))
	}
}

func BenchmarkTemplate(b *testing.B) {
	_, vars := fixture()
	env := &templating.Env{}
	for _, c := range [][2]string{
		{"text", "http://{{ word }}:{{ num + 8000 }}/{{ missing | default('health') }}"},
		{"regex", "{{ word | regex_replace('^h', '') }}"},
		{"combine", "{{ nested | combine({'port': num, 'x': {'z': word} }, recursive=true) }}"},
		{"select", "{{ users | selectattr('age', 'ge', 30) | map(attribute='name') | sort | join(',') }}"},
		{"loop", "{% for u in users %}server {{ u.name }} weight={{ u.age }};\n{% endfor %}"},
	} {
		template := trusted(c[1])
		b.Run(c[0], func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				must(env.Render(template, vars))
			}
		})
	}
}

func TestExpressionsAndTheVariablesThatTheyRead(t *testing.T) {
	env, vars := fixture()
	for expression, want := range map[string]string{
		"d.a + l[0]":                 "5 [d.a l[0]]",
		"'{{ word }}!' | length > 5": "true [word]",
	} {
		v, err := env.Eval(trusted(expression), vars)
		if got := fmt.Sprint(oneLine(v), " ", templating.Names(trusted(expression))); got != want {
			t.Errorf("%s: got %s (%v), want %s", expression, got, err, want)
		}
	}
}

func TestAFileIsRenderedWithTheTemplateModulesOptions(t *testing.T) {
	env, vars := fixture()
	options := templating.DictOf("newline_sequence", `\r\n`)
	if got, err := env.RenderFile("testdata/templates/list.j2", vars, options); got != "  3\r\n  1\r\n  2\r\n" {
		t.Errorf("%q, %v", got, err)
	}
}

func TestARangeAloneInAFileIsAnError(t *testing.T) {
	env, vars := fixture()
	got, err := env.RenderFile("testdata/templates/range.j2", vars, nil)
	if err == nil || !strings.Contains(err.Error(), "a range cannot be the result") {
		t.Errorf("%q, %v", got, err)
	}
}
