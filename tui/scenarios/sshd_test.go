package scenarios

import (
	"crypto/ed25519"
	"crypto/rand"
	"errors"
	"strconv"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/crypto/ssh"

	"playhead/runner/loopback"
)

// sshd: start a server on the loopback address, and set PORT, PASSWORD and FINGERPRINT.
func serveSSH(ts *testscript.TestScript, _ bool, _ []string) {
	_, key, err := ed25519.GenerateKey(nil)
	ts.Check(err)
	signer, err := ssh.NewSignerFromKey(key)
	ts.Check(err)
	password := rand.Text()
	config := &ssh.ServerConfig{PasswordCallback: func(_ ssh.ConnMetadata, given []byte) (*ssh.Permissions, error) {
		if string(given) != password {
			return nil, errors.New("wrong password")
		}
		return nil, nil
	}}
	config.AddHostKey(signer)
	server, err := loopback.Listen(config, loopback.Shell{Dir: ts.MkAbs("."), Env: []string{"PATH=" + ts.Getenv("PATH")}}.Serve)
	ts.Check(err)
	ts.Defer(server.Close)
	ts.Setenv("PORT", strconv.Itoa(server.Port()))
	ts.Setenv("PASSWORD", password)
	ts.Setenv("FINGERPRINT", ssh.FingerprintSHA256(signer.PublicKey()))
}
