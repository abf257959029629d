package main

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"playhead/runner"
)

// This file is what resume, again and undo share: each goes to the directory and the environment of an earlier run.

// enter gives this process the directory, the environment and the options of an earlier run.
func (s *settings) enter(earlier runner.Saved) error {
	s.makePathsAbsolute()
	s.mergeOptions(earlier)
	return goTo(earlier.WorkDir, earlier.Env)
}

// mergeOptions lays this command's flags over the run's own.
func (s *settings) mergeOptions(earlier runner.Saved) {
	now, o := s.Options, earlier.Options
	o.Transient = now.Transient
	o.FlushCache = false
	o.Exclusive = o.Exclusive || now.Exclusive
	o.Forks, o.Review = cmp.Or(now.Forks, o.Forks), o.Review || now.Review
	if now.AskPassword || now.PasswordFile != "" {
		o.AskPassword, o.PasswordFile = now.AskPassword, now.PasswordFile
	}
	if now.AskBecomePassword || now.BecomePasswordFile != "" {
		o.AskBecomePassword, o.BecomePasswordFile = now.AskBecomePassword, now.BecomePasswordFile
	}
	if now.AskVaultPassword || now.VaultIDs != nil || now.VaultPasswordFiles != nil {
		o.AskVaultPassword = now.AskVaultPassword
		o.VaultIDs = now.VaultIDs
		o.VaultPasswordFiles = now.VaultPasswordFiles
	}
	s.Options = o
}

// goTo changes to a run's directory, and takes on its ANSIBLE_* variables.
func goTo(dir string, variables []string) error {
	if err := os.Chdir(dir); err != nil {
		return err
	}
	os.Setenv("PWD", dir)
	setEnvironment(append(slices.DeleteFunc(os.Environ(), isRepeatedVariable), variables...))
	return nil
}

func setEnvironment(variables []string) {
	os.Clearenv()
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		os.Setenv(name, value)
	}
}

// makePathsAbsolute makes the files that this command's flags name stay the same in another directory.
func (s *settings) makePathsAbsolute() {
	s.PasswordFile = absolute(s.PasswordFile)
	s.BecomePasswordFile = absolute(s.BecomePasswordFile)
	s.PrivateKey = absolute(s.PrivateKey)
	s.Limit = absoluteAfterAt(s.Limit)
	s.MoreLimit = absoluteAfterAt(s.MoreLimit)
	replaceEach(s.Library, absolute)
	replaceEach(s.Inventory, absolute)
	replaceEach(s.VaultPasswordFiles, absolute)
	replaceEach(s.ExtraVars, absoluteAfterAt)
	replaceEach(s.MoreExtraVars, absoluteAfterAt)
	replaceEach(s.VaultIDs, func(id string) string {
		if label, path, found := strings.Cut(id, "@"); found {
			return label + "@" + absolute(path)
		}
		return absolute(id)
	})
	if s.recorder.file != "" {
		s.recorder.file, _ = filepath.Abs(s.recorder.file)
	}
}

func replaceEach(values []string, replace func(string) string) {
	for i, value := range values {
		values[i] = replace(value)
	}
}

// absolute leaves alone what names no file, such as "prompt", "-" or "~/file".
func absolute(path string) string {
	if _, err := os.Stat(path); err == nil {
		path, _ = filepath.Abs(path)
	}
	return path
}

// absoluteAfterAt is for a value that may be @FILE.
func absoluteAfterAt(value string) string {
	if path, isFile := strings.CutPrefix(value, "@"); isFile {
		return "@" + absolute(path)
	}
	return value
}
