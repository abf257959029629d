package demo

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

func TestHostsAreSeparateAndTakeOnlyTheRunsKey(t *testing.T) {
	t.Setenv("OPERATORS_SECRET", "kept")
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	h, err := startHosts(dir, []string{"web1", "db1"}, map[string]int{})
	if err != nil {
		t.Fatal(err)
	}
	defer h.Close()
	check, err := knownhosts.New(h.knownHostsFile)
	if err != nil {
		t.Fatal(err)
	}
	dial := func(name string, key ssh.Signer) (*ssh.Client, error) {
		config := &ssh.ClientConfig{User: "demo", Auth: []ssh.AuthMethod{ssh.PublicKeys(key)}, HostKeyCallback: check}
		return ssh.Dial("tcp", fmt.Sprintf("127.0.0.1:%d", h.ports[name]), config)
	}

	text, _ := os.ReadFile(h.keyFile)
	key, err := ssh.ParsePrivateKey(text)
	if err != nil {
		t.Fatal(err)
	}
	for name := range h.ports {
		client, err := dial(name, key)
		if err != nil {
			t.Fatal(err)
		}
		defer client.Close()
		session, err := client.NewSession()
		if err != nil {
			t.Fatal(err)
		}
		out, err := session.Output(`echo $HOME $TMPDIR $PWD $OPERATORS_SECRET`)
		if want := fmt.Sprintf("%[1]s/home %[1]s/tmp %[1]s/work\n", filepath.Join(dir, name)); err != nil || string(out) != want {
			t.Errorf("%s printed %q, %v; want %q", name, out, err, want)
		}
	}

	_, stranger, _ := newKey()
	if client, err := dial("web1", stranger); err == nil {
		client.Close()
		t.Error("another key was let in")
	}
}
