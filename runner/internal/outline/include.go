package outline

import (
	"playhead/runner/event"
	"playhead/runner/internal/ledger"
)

// Inclusion is one file or role, and the hosts that include it.
type Inclusion struct {
	Include *ledger.Include
	Hosts   []*ledger.Host
	Step    *Step // once it has unfolded
	// Unsure has, in a plan, the hosts for which only the run can tell whether it is included, and why.
	Unsure map[*ledger.Host]string

	place inclusionPlace
}

type inclusionPlace struct {
	question string
	nth      int // a host may include the same thing more than once
}

// Inclusions is what the hosts at one include ask for, in the order in which each thing was first asked for.
type Inclusions struct {
	List    []*Inclusion
	byPlace map[inclusionPlace]*Inclusion
}

// Add takes all that one host asks for.
func (all *Inclusions) Add(h *ledger.Host, wanted []*ledger.Include) {
	if all.byPlace == nil {
		all.byPlace = map[inclusionPlace]*Inclusion{}
	}
	times := map[string]int{}
	for _, asked := range wanted {
		question := questionOf(asked)
		place := inclusionPlace{question, times[question]}
		times[question]++
		if all.byPlace[place] == nil {
			all.byPlace[place] = &Inclusion{Include: asked, Unsure: map[*ledger.Host]string{}, place: place}
			all.List = append(all.List, all.byPlace[place])
		}
		in := all.byPlace[place]
		in.Hosts = append(in.Hosts, h)
		if asked.Unsure != "" {
			in.Unsure[h] = asked.Unsure
		}
	}
}

func (in *Inclusion) key(include event.Key) event.Key {
	return keyOf(include, in.place.question, in.place.nth)
}

// Unfold gives the inclusion its step, which is read and laid out the first time that any host asks for it.
func (in *Inclusion) Unfold(include *Step) error {
	b := include.Batch
	n, err := b.Play.Load(include.Node(), in.Include)
	if err != nil {
		return err
	}
	b.Play.adopt(n)
	label := ""
	if in.Include.Item != nil {
		label = " (" + in.Include.Item.Label + ")"
	}
	if len(in.Unsure) > 0 {
		label += event.Possible
	}
	in.Step, err = b.unfold(include, n, in.key(include.Key), label)
	if err == nil {
		in.Step.noteIncludedFor(in.Hosts)
	}
	return err
}

// Event tells of an inclusion that has unfolded.
func (in *Inclusion) Event(include *Step, title string) event.Event {
	return event.Event{Type: event.TypeIncluded, Row: include.Row, Task: title, Hosts: ledger.Names(in.Hosts), Item: in.Include.Item, Text: in.Step.Node().Title()}
}
