package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"playhead/runner/event"
)

func TestTheManualListsTheExitStatuses(t *testing.T) {
	page, err := os.ReadFile("../../docs/ci.md")
	if err != nil {
		t.Fatal(err)
	}
	table := "| Status | Means |\n|---|---|\n"
	for _, exit := range event.ExitStatuses {
		table += fmt.Sprintf("| %d | %s |\n", exit.Status, exit.Means)
	}
	if !strings.HasSuffix(string(page), table) {
		t.Errorf("docs/ci.md should end with:\n%s", table)
	}
}
