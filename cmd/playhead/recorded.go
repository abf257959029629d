package main

import (
	"errors"
	"fmt"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"playhead/cmd/playhead/internal/recording"
	"playhead/cmd/playhead/internal/report"
	"playhead/runner"
)

var errNoRuns = errors.New("no run has been recorded yet; 'playhead run' records each one, or name a FILE")

// findRecording gives the file of the RUN among args, or with none that of this folder's newest run, or else of any.
func findRecording(args []string) (string, error) {
	if len(args) > 0 {
		return recordingOf(args[0])
	}
	runs, err := recording.List()
	if err != nil {
		return "", err
	}
	if len(runs) == 0 {
		return "", errNoRuns
	}
	here, _ := os.Getwd()
	for _, run := range runs {
		if s, err := recording.Summarize(run.Path); err == nil && s.Folder == here {
			return run.Path, nil
		}
	}
	return runs[0].Path, nil
}

// recordingOf takes a run's number, or a file.
func recordingOf(name string) (string, error) {
	number, err := strconv.Atoi(name)
	if err != nil {
		return name, nil
	}
	runs, err := recording.List()
	if err != nil {
		return "", err
	}
	for _, run := range runs {
		if run.Number == number {
			return run.Path, nil
		}
	}
	if _, err := os.Stat(name); err == nil {
		return name, nil
	}
	return "", fmt.Errorf("there is no recording of run %d; 'playhead runs' shows those that are kept", number)
}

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
