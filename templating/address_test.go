package templating_test

import (
	"os"
	"strings"
	"testing"

	"playhead/templating"
)

// testdata/addresses.json has what ansible.utils 6 answered, with netaddr 1.3, for each call on each input.
func TestAddressFiltersAnswerAsAnsibleUtilsOrLeaveItToThat(t *testing.T) {
	recorded := must(templating.ParseJSON(must(os.ReadFile("testdata/addresses.json")))).(*templating.Dict)
	inputs, _ := recorded.Get("inputs")
	answers, _ := recorded.Get("answers")
	answered, asked := 0, 0
	for call, row := range answers.(*templating.Dict).All() {
		for i, input := range inputs.([]any) {
			asked++
			got, err := new(templating.Env).Render(trusted("{{ x | "+call.(string)+" }}"), scope{templating.DictOf("x", input)})
			if err != nil && strings.Contains(err.Error(), "left to Ansible") {
				continue
			} else if err != nil {
				got = "fails"
			}
			// Without ansible.utils, a range on which its releases differ is not public.
			if input == "fec0::1" && (call == "ipaddr('public')" || call == "ipaddr('private')") {
				continue
			}
			answered++
			if want := row.([]any)[i]; oneLine(got) != oneLine(want) {
				t.Errorf("%s | %s gives %s, not %s", oneLine(input), call, oneLine(got), oneLine(want))
			}
		}
	}
	if answered < asked/3 {
		t.Errorf("only %d of %d calls are answered without Python", answered, asked)
	}
}
