package outline_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"playhead/runner/event"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/outline/outlinetest"
)

func TestSerialDividesThePlaysHosts(t *testing.T) {
	for keywords, want := range map[string]string{
		"serial: 0": "[[a b c]]", "serial: 2": "[[a b] [c]]", "serial: 50%": "[[a] [b] [c]]", "serial: [1, 100%]": "[[a] [b c]]",
		"serial: 2\n  order: reverse_sorted": "[[c b] [a]]",
	} {
		var got [][]string
		for _, hosts := range outlinetest.Load(t, "- hosts: all\n  "+keywords+"\n").FirstBatch().Play.Batches {
			got = append(got, ledger.Names(hosts))
		}
		if fmt.Sprint(got) != want {
			t.Errorf("%s gives %v, want %s", keywords, got, want)
		}
	}
}

func TestTagsLeaveTasksOutOfTheOutline(t *testing.T) {
	p := outlinetest.Tasks(t, `
  - {name: plain, ping: }
  - {name: needed, ping: , tags: always}
  - {block: [{name: inner, ping: }, {name: never, ping: , tags: slow}], tags: web}
`)
	p.Outline.Tags.Only, p.Outline.Tags.Skip = []string{"web"}, []string{"slow"}
	var titles []string
	for _, s := range p.FirstBatch().InOrder() {
		titles = append(titles, s.Title())
	}
	if got := strings.Join(titles, " "); got != "needed inner" {
		t.Error(got)
	}
}

// The journals that users have stored hold these keys.
func TestAStepKeepsItsKeyWhenItsNeighboursChange(t *testing.T) {
	keys := func(tasks string) (keys []event.Key) {
		for _, s := range outlinetest.Tasks(t, tasks).FirstBatch().InOrder() {
			keys = append(keys, s.Key)
		}
		return keys
	}
	before := keys(" [{name: one, ping: }, {name: two, ping: }, {name: two, ping: }]")
	after := keys(" [{name: new, ping: }, {name: two, command: edited}, {name: two, ping: }, {name: one, ping: }]")
	if !slices.Equal(before, []event.Key{after[3], after[1], after[2]}) || before[1] == before[2] {
		t.Errorf("the keys were %v, and are %v", before, after)
	}
}

func TestAStepKeepsItsRowWhenTheRunIsRestarted(t *testing.T) {
	p := outlinetest.Tasks(t, " [{name: one, ping: }, {name: two, ping: }]")
	before := p.FirstBatch().InOrder()[1]
	p.Outline.Restart(p.Outline.Playbooks)
	if after := p.FirstBatch().InOrder()[1]; after == before || after.Row != before.Row {
		t.Errorf("the row was %d, and is %d", before.Row, after.Row)
	}
}
