package cases

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	_ "embed"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"golang.org/x/crypto/ssh"

	"playhead/runner/loopback"
)

// The stand-ins for the programs that would tell these machines from lab/fleet's.
var (
	//go:embed ssh.sh
	sshScript      []byte
	hostnameScript = []byte("#!/bin/sh\necho \"$CASE_HOST\"\n")
	idScript       = []byte("#!/bin/sh\n[ \"$*\" = -un ] && echo \"$CASE_USER\" || PATH=${PATH#*:} exec id \"$@\"\n")
)

// accounts are lab/fleet's. Here they are only names: everything runs as the account of the test.
var accounts = []string{"root", "deploy", "ops", "app"}

func environment(tools, host, account, home string) []string {
	return []string{"PATH=" + tools + ":" + os.Getenv("PATH"), "HOME=" + home, "TMPDIR=" + os.TempDir(), "SHELL=/bin/sh",
		"CASE_HOST=" + host, "CASE_USER=" + account, "GORACE=" + os.Getenv("GORACE")}
}

// startFleet starts a server for each account of each host, and returns the directory of the stand-ins.
func startFleet(t testing.TB, root string, hosts []string) (tools string) {
	tools = filepath.Join(root, "tools")
	write(t, filepath.Join(tools, "ssh"), sshScript)
	write(t, filepath.Join(tools, "hostname"), hostnameScript)
	write(t, filepath.Join(tools, "id"), idScript)

	key := newKey(t, tools)
	config := &ssh.ServerConfig{PublicKeyCallback: func(_ ssh.ConnMetadata, offered ssh.PublicKey) (*ssh.Permissions, error) {
		if !bytes.Equal(offered.Marshal(), key.PublicKey().Marshal()) {
			return nil, errors.New("not this case's key")
		}
		return nil, nil
	}}
	config.AddHostKey(key)

	var table, known strings.Builder
	listen := func(config *ssh.ServerConfig, shell loopback.Shell) int {
		server, err := loopback.Listen(config, shell.Serve)
		must(t, err)
		t.Cleanup(server.Close)
		fmt.Fprintf(&known, "[127.0.0.1]:%d %s", server.Port(), ssh.MarshalAuthorizedKey(key.PublicKey()))
		return server.Port()
	}
	for i, host := range hosts {
		home := filepath.Join(root, "hosts", host)
		must(t, os.MkdirAll(filepath.Join(home, "tmp"), 0o700))
		lendAgent(t, home)
		for _, account := range accounts {
			port := listen(config, loopback.Shell{Dir: home, Env: environment(tools, host, account, home)})
			fmt.Fprintf(&table, "%s 198.18.0.%d %s %d\n", host, i+2, account, port)
		}
	}
	// A server without a key hangs up at once. It stands for every machine that is not there.
	fmt.Fprintf(&table, "- - - %d\n", listen(&ssh.ServerConfig{}, loopback.Shell{}))
	write(t, filepath.Join(tools, "ports"), []byte(table.String()))
	write(t, filepath.Join(tools, "known_hosts"), []byte(known.String()))
	return tools
}

// newKey makes the one key that serves the hosts and the controller.
func newKey(t testing.TB, dir string) ssh.Signer {
	_, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	block, err := ssh.MarshalPrivateKey(private, "")
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, "key"), pem.EncodeToMemory(block), 0o600))
	signer, err := ssh.NewSignerFromKey(private)
	must(t, err)
	return signer
}

// ownSum is the checksum of the test's program, which is its own agent.
var ownSum = sync.OnceValues(func() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	program, err := os.ReadFile(path)
	return fmt.Sprintf("%x", sha256.Sum256(program)), err
})

// lendAgent spares a host the upload of the whole test program.
func lendAgent(t testing.TB, home string) {
	sum, err := ownSum()
	must(t, err)
	path, err := os.Executable()
	must(t, err)
	must(t, os.Mkdir(filepath.Join(home, ".playhead"), 0o700))
	must(t, os.Symlink(path, filepath.Join(home, ".playhead", "agent-"+sum)))
}
