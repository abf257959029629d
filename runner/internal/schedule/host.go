package schedule

import (
	"slices"
	"sync/atomic"

	"playhead/runner/event"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
)

// host is one host's progress. Only the walker that has it changes it, unless the batch's lock says otherwise.
type host struct {
	name  string
	vars  *vars.Host
	tally event.Tally

	failed, unreachable bool // and so out of later plays

	at       atomic.Pointer[step]
	removed  atomic.Bool // no longer in ansible_play_hosts
	forgiven atomic.Bool // by clear_host_errors, for later plays
	course
}

// course is a host's state within one batch.
type course struct {
	order    int
	failing  bool // a failure is on its way out through the blocks
	doomed   bool // and no rescue will take it
	gone     bool // it does nothing more, not even in always
	lost     bool // it failed with no rescue or always left to run, which is what max_fail_percentage counts
	cleaners int  // how many blocks around it have an always
	rescuers int  // how many blocks around it have a rescue

	leaving *playbook.Role   // after end_role
	entered []*playbook.Node // since the last task that was not skipped
	ran     map[string]bool  // the roles, by identity, in which a task of its own has ended
	done    map[string]bool  // those of them that it has come to the end of

	notices  []string // names that it notified, not yet matched to handlers
	notified map[*playbook.Node]bool
}

func (h *host) active() bool { return !h.failing && !h.gone && h.leaving == nil }

func only(hosts []*host, keep func(*host) bool) []*host {
	if !slices.ContainsFunc(hosts, func(h *host) bool { return !keep(h) }) {
		return hosts
	}
	var kept []*host
	for _, h := range hosts {
		if keep(h) {
			kept = append(kept, h)
		}
	}
	return kept
}

func names(hosts []*host) []string {
	list := make([]string, len(hosts))
	for i, h := range hosts {
		list[i] = h.name
	}
	return list
}

func mark[K comparable](set *map[K]bool, key K) {
	if *set == nil {
		*set = map[K]bool{}
	}
	(*set)[key] = true
}
