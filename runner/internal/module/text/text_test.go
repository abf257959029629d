package text

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/moduletest"
)

type args = moduletest.Args

func TestEdits(t *testing.T) {
	for _, c := range []struct {
		name          string
		module        *host.Module
		args          args
		before, after string
	}{
		{"the last match", lineInFile, args{"regexp": "^a", "line": "a3"}, "a1\na2\n", "a1\na3\n"},
		{"no final newline", lineInFile, args{"line": "b"}, "a", "a\nb\n"},
		{"an anchor", lineInFile, args{"line": "x", "insertafter": "^a", "firstmatch": true}, "a\na\n", "a\nx\na\n"},
		{"backrefs", lineInFile, args{"regexp": `^(\w)=1`, "line": `\1=2`, "backrefs": true}, "a=1\r\n", "a=2\n"},
		{"a removal", lineInFile, args{"search_string": "*", "state": "absent"}, "a*\nb\n", "b\n"},
		{"Latin-1", lineInFile, args{"line": "ñ", "encoding": "latin-1"}, "\xe9\n", "\xe9\n\xf1\n"},
		{"a block", blockInFile, args{"block": "x", "marker": "#{mark}", "insertbefore": "^b"}, "a\r\nb\r\n", "a\r\n#BEGIN\nx\n#END\nb\r\n"},
		{"no block", blockInFile, args{"marker": "#{mark}"}, "#BEGIN\nx\n#END\nb\n", "b\n"},
		{"between bounds", replace, args{"regexp": "^x$", "replace": "y", "after": "a\n", "before": "b"}, "x\na\nx\nb\nx\n", "x\na\ny\nb\nx\n"},
		{"a key", iniFile, args{"section": "s", "option": "k", "value": 2}, "\ufeff[s]\r\n#k=1\r\n", "[s]\nk = 2\n"},
		{"a comment left", iniFile, args{"section": "s", "option": "k", "value": 2, "modify_inactive_option": false}, "[s]\n#k=1\n", "[s]\nk = 2\n#k=1\n"},
		{"spaces left", iniFile, args{"section": "s", "option": "k", "values": "1,2", "ignore_spaces": true}, "[s]\nk=1\n", "[s]\nk=1\nk = 2\n"},
		{"a section", iniFile, args{"section": "t", "option": "k", "values": "1,2"}, "[s]\n", "[s]\n[t]\nk = 1\nk = 2\n"},
		{"no key", iniFile, args{"section": "s", "option": "k", "state": "absent"}, "[s]\nk=1\nkk=1\n", "[s]\nkk=1\n"},
		{"no section", iniFile, args{"section": "s", "state": "absent"}, "[s]\nk=1\n[t]\n", "[t]\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			m := moduletest.New(t)
			m.Converges(c.module, c.args.With(args{"path": m.Write("/f", c.before)}))
			m.WantFile("/f", c.after)
		})
	}
}

func TestALineThatEndsInANewlineLeavesABlankOne(t *testing.T) {
	m := moduletest.New(t)
	m.Run(lineInFile, args{"path": m.Write("/f", "a\n"), "line": "b\n"}).Changed()
	m.WantFile("/f", "a\nb\n\n")
}

func TestCheckModeTakesAFileNamedWithASlashForMissing(t *testing.T) {
	m := moduletest.New(t)
	m.Check(blockInFile, args{"path": m.Write("/f", "a\n") + "/", "block": "b", "create": true, "owner": "nobody-here"}).Changed()
}

func TestUnreadableText(t *testing.T) {
	m := moduletest.New(t)
	m.Run(lineInFile, args{"path": m.Write("/f", "\xe9"), "line": "x"}).Failed("set encoding")
	m.Run(replace, args{"path": m.Path("/none"), "regexp": "x"}).Failed("does not exist").Want("rc", 257)
}

func TestEditsAtOnceLoseNoLine(t *testing.T) {
	m := moduletest.New(t)
	var hosts sync.WaitGroup
	for i := range 30 {
		hosts.Go(func() {
			m.Run(lineInFile, args{"path": m.Path("/new/f"), "line": fmt.Sprint("host", i), "create": true}).Want("changed", true)
		})
	}
	hosts.Wait()
	if strings.Count(m.Read("/new/f"), "\n") != 30 {
		t.Errorf("lines were lost:\n%s", m.Read("/new/f"))
	}
}
