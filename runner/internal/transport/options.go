package transport

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

// optionLetters names the options that ssh's one-letter flags set.
var optionLetters = map[byte]string{'p': "port", 'l': "user", 'i': "identityfile", 'J': "proxyjump", 'b': "bindaddress", 'c': "ciphers", 'm': "macs"}

var optionSwitches = map[byte]string{'A': "forwardagent yes", 'a': "forwardagent no", '4': "addressfamily inet", '6': "addressfamily inet6"}

// defaultSettings are ssh's own, for when there is no ssh to ask.
var defaultSettings = settings{
	"hostname": {"%h"}, "port": {"22"},
	"identityfile":         {"~/.ssh/id_rsa", "~/.ssh/id_ecdsa", "~/.ssh/id_ed25519"},
	"pubkeyauthentication": {"yes"}, "passwordauthentication": {"yes"}, "kbdinteractiveauthentication": {"yes"},
	"numberofpasswordprompts": {"3"},
	"stricthostkeychecking":   {"ask"},
	"userknownhostsfile":      {"~/.ssh/known_hosts ~/.ssh/known_hosts2"},
	"globalknownhostsfile":    {"/etc/ssh/ssh_known_hosts /etc/ssh/ssh_known_hosts2"},
	"serveralivecountmax":     {"3"},
}

// settingsWithoutSSH takes the options of a command line. Only ssh can read its configuration files.
func settingsWithoutSSH(c *sshConfig, options []sshOption) (settings, error) {
	s := settings{}
	for _, o := range options {
		name, value := optionLetters[o.letter], o.value
		if o.letter == 'o' {
			name, value = splitOption(o.value)
		} else if line, ok := optionSwitches[o.letter]; ok {
			name, value = splitOption(line)
		}
		if name != "" {
			s.add(name, value)
		}
	}
	for _, file := range configFiles(c.file) {
		if _, err := os.Stat(file); err == nil || c.file != "" {
			return nil, fmt.Errorf("%s may say how to reach this host, and reading it takes OpenSSH's ssh, which is not on PATH; "+
				"install it, or pass --ssh-common-args='-F none' to do without the file", file)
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

type sshOption struct {
	letter byte
	value  string
}

// parseSSHArgs splits a command line as ssh does.
func parseSSHArgs(args []string) (options []sshOption, operands []string) {
	const takeValue = "BbcDEeFIiJLlmOoPpQRSWw"
	for i := 0; i < len(args); i++ {
		letters, ok := strings.CutPrefix(args[i], "-")
		if !ok {
			operands = append(operands, args[i])
			continue
		}
		for letters != "" {
			o := sshOption{letter: letters[0]}
			letters = letters[1:]
			if strings.IndexByte(takeValue, o.letter) >= 0 {
				o.value, letters = letters, ""
				if o.value == "" && i+1 < len(args) {
					i++
					o.value = args[i]
				}
			}
			options = append(options, o)
		}
	}
	return options, operands
}

// splitOption splits "Name value" or "Name=value".
func splitOption(line string) (name, value string) {
	line = strings.TrimSpace(line)
	i := strings.IndexAny(line, " \t=")
	if i < 0 {
		return strings.ToLower(line), ""
	}
	return strings.ToLower(line[:i]), strings.TrimLeft(line[i:], " \t=")
}
