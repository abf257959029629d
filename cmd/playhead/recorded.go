package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"playhead/runner"
	"playhead/runner/recording"
	"playhead/runner/report"
)

// declareVault gives a command that reads recordings the flags that unseal one whose run opened a vault.
func (s *settings) declareVault(command *cobra.Command) {
	f := command.Flags()
	f.SetNormalizeFunc(usualName)
	f.StringArrayVar(&s.VaultIDs, "vault-id", nil, "a vault password's `[LABEL@]SOURCE`: a file, a program or prompt")
	f.StringArrayVar(&s.VaultPasswordFiles, "vault-password-file", nil, "read a vault password from this `FILE`")
	f.BoolVarP(&s.AskVaultPassword, "ask-vault-pass", "J", false, "ask for the vault password")
}

// openRecording reads the vault passwords too, but runs no configured program and asks nothing for a recording that
// needs none.
func (s *settings) openRecording(path string) (*recording.Reader, error) {
	reader, err := recording.Open(path)
	if err != nil {
		return nil, err
	}
	given := s.AskVaultPassword || len(s.VaultIDs)+len(s.VaultPasswordFiles) > 0
	if s.vaultPasswords == nil && (given || reader.NeedsVault()) {
		s.vaultPasswords, err = runner.VaultPasswords(s.Options, askPassword)
	}
	switch {
	case err != nil && given:
		reader.Close()
		return nil, err
	case err != nil:
		fmt.Fprintln(os.Stderr, "[WARNING]:", report.Harmless(err.Error()))
	}
	reader.UseVaultPasswords(s.vaultPasswords)
	return reader, nil
}

func askPassword(question string) (string, error) {
	if !onTerminal(os.Stdin) {
		return "", errors.New("there is no terminal to ask on; give it in a password file")
	}
	return askTerminal(question, true)
}
