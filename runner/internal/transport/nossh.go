package transport

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/kevinburke/ssh_config"
)

// optionLetters names the options that ssh's one-letter flags set.
var optionLetters = map[byte]string{'p': "port", 'l': "user", 'i': "identityfile", 'J': "proxyjump", 'b': "bindaddress", 'c': "ciphers", 'm': "macs"}

var optionSwitches = map[byte]string{'A': "forwardagent yes", 'a': "forwardagent no", '4': "addressfamily inet", '6': "addressfamily inet6"}

// defaultSettings lists the options that are read from a configuration file when there is no ssh to do it.
var defaultSettings = settings{
	"hostname": {"%h"}, "port": {"22"}, "user": nil, "proxyjump": nil, "proxycommand": nil, "addressfamily": nil, "bindaddress": nil,
	"identityfile":   {"~/.ssh/id_rsa", "~/.ssh/id_ecdsa", "~/.ssh/id_ed25519"},
	"identitiesonly": nil, "identityagent": nil, "certificatefile": nil, "forwardagent": nil, "batchmode": nil,
	"pubkeyauthentication": {"yes"}, "passwordauthentication": {"yes"}, "kbdinteractiveauthentication": {"yes"},
	"preferredauthentications": nil, "numberofpasswordprompts": {"3"},
	"stricthostkeychecking": {"ask"}, "hostkeyalias": nil, "hashknownhosts": nil,
	"userknownhostsfile":   {"~/.ssh/known_hosts ~/.ssh/known_hosts2"},
	"globalknownhostsfile": {"/etc/ssh/ssh_known_hosts /etc/ssh/ssh_known_hosts2"},
	"connecttimeout":       nil, "connectionattempts": nil, "serveraliveinterval": nil, "serveralivecountmax": {"3"},
	"ciphers": nil, "macs": nil, "kexalgorithms": nil, "hostkeyalgorithms": nil, "sendenv": nil, "setenv": nil,
}

// settingsWithoutSSH does the common part of what `ssh -G` does.
func settingsWithoutSSH(c *sshConfig, options []sshOption) (settings, error) {
	s := settings{}
	for _, o := range options {
		name, value := optionLetters[o.letter], o.value
		if o.letter == 'o' {
			name, value = splitOption(o.value)
		} else if line, ok := optionSwitches[o.letter]; ok {
			name, value = splitOption(line)
		}
		s.add(name, value)
	}
	if c.settings = s; c.forwardsPorts() {
		return nil, errors.New("port forwarding (-L, -R, -D) needs OpenSSH's ssh on the controller")
	}
	files := []string{"~/.ssh/config", "/etc/ssh/ssh_config"}
	if c.file != "" {
		files = []string{c.file}
	}
	if !c.isolated && c.file != "none" {
		for _, file := range files {
			if err := s.read(expandHome(file), c.alias); err != nil && (c.file != "" || !errors.Is(err, os.ErrNotExist)) {
				return nil, fmt.Errorf("%s: %w; with OpenSSH's ssh installed, playhead reads all that ssh does", file, err)
			}
		}
	}
	for name, values := range defaultSettings {
		if s[name] == nil && (name != "identityfile" || !c.isolated) {
			s[name] = values
		}
	}
	s.add("user", localUser().Username)
	s["hostname"] = []string{strings.ReplaceAll(s["hostname"][0], "%h", c.alias)}
	return s, nil
}

func (s settings) add(name, value string) {
	if !slices.Contains([]string{"proxycommand", "userknownhostsfile", "globalknownhostsfile"}, name) {
		value = strings.Trim(value, `"`)
	}
	if s[name] == nil || slices.Contains([]string{"identityfile", "certificatefile", "sendenv", "setenv"}, name) {
		s[name] = append(s[name], value)
	}
}

func (s settings) read(file, host string) error {
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	config, err := ssh_config.DecodeBytes(text)
	if err != nil {
		return err
	}
	for name := range defaultSettings {
		values, err := config.GetAll(host, name)
		if err != nil {
			return err
		}
		for _, value := range values {
			s.add(name, value)
		}
	}
	return nil
}
