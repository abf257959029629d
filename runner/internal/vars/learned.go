package vars

// Variable is one that a host has learned during the run.
type Variable struct {
	Name   string
	Value  any
	Source *Source
}

// Learned lists a kind's variables in the order in which they were first written.
func (h *Host) Learned(kind Kind) []Variable {
	var all []Variable
	for _, name := range h.names(kind) {
		e, _ := h.get(kind, name)
		all = append(all, Variable{name, e.value, e.source})
	}
	return all
}

// Unlearn takes away all the variables of a kind.
func (h *Host) Unlearn(kind Kind) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.learned[kind] = nil
	h.version.Add(1)
}
