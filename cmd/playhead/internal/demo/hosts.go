package demo

import (
	"bytes"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"playhead/runner/loopback"
)

// hosts are the demo's machines: SSH servers on 127.0.0.1 that accept one key, under any user name.
type hosts struct {
	ports          map[string]int
	keyFile        string
	knownHostsFile string

	servers []*loopback.Server
}

// startHosts gives each host the directories home, tmp and work under dir/NAME. Commands start in work.
// A host listens on the port that it has in ports, if that is free.
func startHosts(dir string, names []string, ports map[string]int) (_ *hosts, err error) {
	h := &hosts{ports: ports, keyFile: filepath.Join(dir, "id_ed25519"), knownHostsFile: filepath.Join(dir, "known_hosts")}
	defer func() {
		if err != nil {
			h.Close()
		}
	}()
	private, clientKey, err := newKey()
	if err != nil {
		return nil, err
	}
	block, err := ssh.MarshalPrivateKey(private, "playhead demo")
	if err != nil {
		return nil, err
	}
	var known bytes.Buffer
	for _, name := range names {
		hostKey, err := h.start(name, filepath.Join(dir, name), clientKey.PublicKey())
		if err != nil {
			return nil, fmt.Errorf("cannot start the demo host %s: %w", name, err)
		}
		fmt.Fprintln(&known, knownhosts.Line([]string{fmt.Sprintf("127.0.0.1:%d", h.ports[name])}, hostKey))
	}
	if err := errors.Join(os.WriteFile(h.keyFile, pem.EncodeToMemory(block), 0o600), os.WriteFile(h.knownHostsFile, known.Bytes(), 0o600)); err != nil {
		return nil, err
	}
	return h, nil
}

func (h *hosts) start(name, dir string, authorized ssh.PublicKey) (ssh.PublicKey, error) {
	home, tmp, work := filepath.Join(dir, "home"), filepath.Join(dir, "tmp"), filepath.Join(dir, "work")
	for _, directory := range []string{home, tmp, work} {
		if err := os.MkdirAll(directory, 0o700); err != nil {
			return nil, err
		}
	}
	_, hostKey, err := newKey()
	if err != nil {
		return nil, err
	}
	config := &ssh.ServerConfig{PublicKeyCallback: func(_ ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
		if !bytes.Equal(key.Marshal(), authorized.Marshal()) {
			return nil, errors.New("not this run's key")
		}
		return nil, nil
	}}
	config.AddHostKey(hostKey)
	shell := loopback.Shell{Dir: work, Env: []string{
		"HOME=" + home, "TMPDIR=" + tmp, "SHELL=/bin/sh",
		"PATH=/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin:/run/current-system/sw/bin",
	}}
	server, err := loopback.ListenOn(h.ports[name], config, shell.Serve)
	if err != nil {
		server, err = loopback.Listen(config, shell.Serve)
	}
	if err != nil {
		return nil, err
	}
	h.servers, h.ports[name] = append(h.servers, server), server.Port()
	return hostKey.PublicKey(), nil
}

func newKey() (ed25519.PrivateKey, ssh.Signer, error) {
	_, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, nil, err
	}
	signer, err := ssh.NewSignerFromKey(private)
	return private, signer, err
}

// Close stops the servers, and waits until what they started has ended.
func (h *hosts) Close() {
	for _, server := range h.servers {
		server.Close()
	}
}
