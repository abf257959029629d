package outline

import (
	"iter"
	"slices"

	"playhead/runner/internal/ledger"
)

// From yields a task and those that follow it in its batch if all goes well, each with those of the hosts that it is
// for. It leaves out rescue sections and handlers, and yields nothing for a task in one.
func From(first *Step, hosts []*ledger.Host) iter.Seq2[*Step, []*ledger.Host] {
	return func(yield func(*Step, []*ledger.Host) bool) {
		reached := false
		var visit func(steps []*Step, hosts []*ledger.Host) bool
		visit = func(steps []*Step, hosts []*ledger.Host) bool {
			for _, s := range steps {
				reached = reached || s == first
				takers := s.hostsAmong(hosts)
				if reached && s.IsTask() && !yield(s, takers) {
					return false
				}
				if !s.Node().IsHandler && !visit(slices.Concat(s.Unfolded(), s.Tasks, s.Always), takers) {
					return false
				}
			}
			return true
		}
		for _, section := range first.Batch.Sections {
			if !visit(section.Steps, hosts) {
				return
			}
		}
	}
}

func (s *Step) hostsAmong(hosts []*ledger.Host) []*ledger.Host {
	s.Batch.mu.Lock()
	defer s.Batch.mu.Unlock()
	if s.includedFor == nil {
		return hosts
	}
	return ledger.Only(hosts, func(h *ledger.Host) bool { return s.includedFor[h] })
}

// noteIncludedFor remembers which hosts an include has brought a step in for.
func (s *Step) noteIncludedFor(hosts []*ledger.Host) {
	s.Batch.mu.Lock()
	defer s.Batch.mu.Unlock()
	if s.includedFor == nil {
		s.includedFor = map[*ledger.Host]bool{}
	}
	for _, h := range hosts {
		s.includedFor[h] = true
	}
}
