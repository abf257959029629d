package console

import "testing"

func TestLinesAreReadAsTheirCommands(t *testing.T) {
	for text, want := range map[string][2]string{
		"all  r":                      {"retry", ""},
		"all !ls -l | wc":             {"!", "ls -l | wc"},
		"quit after batch":            {"quit", "after batch"},
		"p\tx":                        {"print", "x"},
		`task.args["a"] = "{{ b }}"`:  {"arg", "a={{ b }}"},
		"del(task.args['a'])":         {"arg", "a={{ omit }}"},
		"pprint task_vars['a']['b']":  {"print", "a['b']"},
		"p result._result['stdout']":  {"print", "result['stdout']"},
		"p result._result_of_another": {"print", "result._result_of_another"},
	} {
		if line, err := Parse(text); err != nil || [2]string{line.Command.Name, line.Argument} != want {
			t.Errorf("%q gives %s %q, %v", text, line.Command.Name, line.Argument, err)
		}
	}
	for _, text := range []string{"all", "all continue", "retry now", "forks", "!", "retyr"} {
		if _, err := Parse(text); err == nil {
			t.Errorf("%q is taken", text)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("all set a.b=1")
	f.Add("task.args['a'] = 1")
	f.Fuzz(func(t *testing.T, text string) {
		if line, err := Parse(text); err == nil && (line.Command.run == nil || line.All && !line.Command.TakesAll) {
			t.Errorf("%q gives %+v", text, line)
		}
	})
}
