package files

import (
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"playhead/runner/internal/module/moduletest"
)

type args = moduletest.Args

func TestFile(t *testing.T) {
	m := moduletest.New(t)
	m.Converges(file, args{"path": m.Path("/a/b"), "state": "directory", "mode": "0750"})
	m.WantMode("/a", "0750")
	m.Converges(file, args{"path": m.Path("/a/f"), "state": "touch", "modification_time": "preserve", "access_time": "preserve"})
	m.Converges(file, args{"path": m.Path("/a"), "recurse": true, "mode": "u=rwX,go="})
	m.WantMode("/a/f", "0600")
	m.Converges(file, args{"path": m.Path("/a/link"), "src": "f", "state": "link", "mode": "0640"})
	m.WantMode("/a/f", "0640")
	m.Converges(file, args{"path": m.Path("/hard"), "src": m.Path("/a/f"), "state": "hard"})
	m.Converges(file, args{"path": m.Path("/a"), "state": "absent"})
	m.Run(file, args{"path": m.Path("/a")}).Failed("is absent")
}

func TestALargeFileIsSentOnlyIfItDiffers(t *testing.T) {
	m := moduletest.New(t)
	content := strings.Repeat("x", 200<<10)
	m.Offer("large", content)
	m.Converges(copyModule, args{"dest": m.Path("/new/")})
	m.WantFile("/new/large", content)
	if _, opened, _ := m.Seen(); opened != 1 {
		t.Errorf("it was sent %d times", opened)
	}
}

func TestACopyOnTheHostTakesItsSourcesModeAndTime(t *testing.T) {
	m := moduletest.New(t)
	src, dest := m.Write("/saved", "new"), m.Write("/f", "old")
	m.Run(file, args{"path": src, "mode": "0604", "modification_time": "202006150000.00"}).Changed()
	m.Converges(copyModule, args{"src": src, "dest": dest, "remote_src": true})
	m.WantMode("/f", "0604")
	if info, err := os.Stat(dest); err != nil || info.ModTime().Year() != 2020 {
		t.Errorf("the copy has lost its time: %v, %v", info, err)
	}
}

func TestAReplacedFileKeepsItsAttributes(t *testing.T) {
	m := moduletest.New(t)
	dest := m.Write("/f", "old")
	m.Run(file, args{"path": dest, "mode": "0604"}).Changed()
	marked := unix.Setxattr(dest, "user.mark", []byte("kept"), 0) == nil
	m.Offer("f", "new")
	backup := m.Converges(copyModule, args{"dest": dest, "backup": true}).Want("diff.0.before", "old").Get("backup_file")
	m.WantFile(strings.TrimPrefix(backup, m.Root), "old")
	m.WantMode("/f", "0604")
	if n, err := unix.Getxattr(dest, "user.mark", nil); marked && n != len("kept") {
		t.Errorf("the extended attribute was lost: %v", err)
	}
}

func TestAWriteIsPrivateUntilItIsWhole(t *testing.T) {
	m := moduletest.New(t)
	dest := m.Write("/d/f", "old")
	m.Offer("f", "new")
	m.StandIn("judge", `ls -ld "${1%/*}" | cut -c1-10; cat "$ROOT/d/f"; exit 1`)
	before := m.Listing()
	m.Run(copyModule, args{"dest": dest, "validate": "judge %s"}).Failed("failed to validate").Want("stdout", "drwx------\nold")
	if after := m.Listing(); after != before {
		t.Errorf("a refused write left\n%s", after)
	}
}

func TestCopyOnTheHost(t *testing.T) {
	m := moduletest.New(t)
	m.Write("/src/sub/f", "one")
	m.Converges(copyModule, args{"src": m.Path("/src"), "dest": m.Path("/to"), "remote_src": true})
	m.WantFile("/to/src/sub/f", "one")
	m.Run(copyModule, args{"dest": m.Path("/to"), "_tree": []args{{"path": "../x", "kind": "directory"}}}).Failed("not a file inside")
}

func TestLinkThatAHostTreeIsCopiedThroughGetsTheOwner(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can give a file away")
	}
	m := moduletest.New(t)
	m.Write("/from/a", "one")
	m.Run(file, args{"path": m.Path("/to"), "state": "link", "src": m.Write("/real/", "")}).Changed()
	m.Converges(copyModule, args{"src": m.Path("/from/"), "dest": m.Path("/to"), "remote_src": true, "owner": "4242"})
	for _, path := range []string{"/to", "/real", "/real/a"} {
		m.Run(stat, args{"path": m.Path(path)}).Want("stat.uid", 4242)
	}
}

func TestCheckModePassesOverADanglingLinkInAHostTree(t *testing.T) {
	m := moduletest.New(t)
	m.Write("/from/a", "one")
	m.Run(file, args{"path": m.Path("/from/link"), "state": "link", "src": "gone", "force": true}).Changed()
	task := args{"src": m.Path("/from/"), "dest": m.Path("/to"), "remote_src": true, "local_follow": true}
	m.Check(copyModule, task).Changed()
	m.Run(copyModule, task).Failed("not found")
}

func TestAssemble(t *testing.T) {
	m := moduletest.New(t)
	for name, content := range map[string]string{"10": "ten\n", "2": "two", "3": "three\n", ".h": "hidden"} {
		m.Write("/parts/"+name, content)
	}
	m.Converges(assemble, args{"src": m.Path("/parts"), "dest": m.Path("/all"), "delimiter": `-\t`, "ignore_hidden": true})
	m.WantFile("/all", "ten\n-\t\ntwo\n-\t\nthree\n")
}

func TestReading(t *testing.T) {
	m := moduletest.New(t)
	path := m.Write("/d/sub/a.log", "one\n")
	m.Write("/d/b.txt", "")
	m.Check(stat, args{"path": path}).OK().Want("stat.size", 4).Want("stat.mode", "0644").Want("stat.checksum", "c7059bb19433cc3cabaa6236c83d56668a843dd2")
	m.Check(stat, args{"path": path + "x"}).OK().Want("stat", "{'exists': False}")
	m.Check(find, args{"paths": m.Path("/d"), "recurse": true, "patterns": "*.log", "contains": "on"}).OK().Want("matched", 1).Want("files.0.path", path)
	m.Check(slurp, args{"src": path}).OK().Want("content", "b25lCg==")
	m.Run(slurp, args{"src": m.Path("/d")}).Failed("is a directory")
}

func TestTempfile(t *testing.T) {
	m := moduletest.New(t)
	m.Check(tempfile, args{"path": m.Root}).Skipped()
	info, err := os.Stat(m.Run(tempfile, args{"path": m.Root, "suffix": ".x"}).Changed().Get("path"))
	if err != nil || info.Mode() != 0o600 || !strings.HasSuffix(info.Name(), ".x") {
		t.Errorf("got %v, %v", info, err)
	}
}
