package pane

// Kind is one pane: how its page is made, and when it is worth showing.
type Kind struct {
	Name string
	Make func(Focus) Page

	// Claim says how much the pane has to say about a cell. Unless the operator has chosen one, the pane with the
	// greatest claim is shown. It may be nil.
	Claim func(Focus) Claim
	// Count is a number for the pane's tab, which then stands out. It may be nil.
	Count func(Focus) int

	Subject Subject
	Settles bool // the page of a finished cell depends on nothing else, and may be too large to make for every frame
	Narrows bool // a search leaves out what does not match
}

// Claim is how much a pane has to say.
type Claim int

// The claims, from the weakest.
const (
	Nothing Claim = iota
	Something
	Plenty
	Essential // what the operator came for, such as why a task failed
	Foremost  // what the whole run was for
)

// When gives the claim if a condition holds.
func (c Claim) When(holds bool) Claim {
	if holds {
		return c
	}
	return Nothing
}

// Subject is what a page is about. Its scrolling starts afresh when that changes.
type Subject int

// The subjects.
const (
	OfCell Subject = iota
	OfRow
	OfRun
)
