package packages

import (
	"strings"
	"testing"
)

func TestPythonVersionsMeetConditionsAsPipHasIt(t *testing.T) {
	for want, pairs := range map[bool][]string{
		true: {
			"1.0 ==1.0.0", "1.0 >=0.5,<2", "1.4.7 ~=1.4.2", "1.9 ==1.*", "1.0+local ==1.0", "2.0rc1 >2.0b3", "2.0rc1 <2.0rc2",
			"2.0.dev1 <2.0a1", "1.0.post1 >1.0.post0", "1.0-1 ==1.0.post1", "1!1.0 >2.0", "1.10 >1.9", "2.0 !=1.*",
		},
		false: {"2.0rc1 >=2.0", "2.0rc1 <2.0", "2.0.post1 >2.0", "1.5 ~=1.4.2", "1.0 ==1.0+local", "1.0 >=0.5,<1", "1.0 @file:///a", "odd >=1"},
	} {
		for _, pair := range pairs {
			version, conditions, _ := strings.Cut(pair, " ")
			if satisfies(version, conditions) != want {
				t.Errorf("%s: want %v", pair, want)
			}
		}
	}
}
