package vars

import (
	"cmp"
	"slices"
	"strings"

	"playhead/templating"
)

// Unknown stands, in a plan, for a value that only the run will have. Using it is an error, and it is that error.
type Unknown struct {
	From string // such as "the task 'Install'"
}

func (u Unknown) Error() string { return "it comes from " + u.From }

// Unseal and Ciphertext make it a value that templates can pass around but cannot read, like a vault with no password.
func (u Unknown) Unseal() (*templating.Text, error) { return nil, u }

// Ciphertext implements the other half of that.
func (u Unknown) Ciphertext() string { return "" }

// Tracker finds out whether work that is done ahead of its time reads anything that may be different by then.
type Tracker struct {
	// Source names what may yet change a variable, besides what is marked Unknown, or gives "". It may be nil.
	Source func(read Read, found bool) string

	reason string
}

// Note keeps the first reason why the work cannot be trusted.
func (t *Tracker) Note(reason string) { t.reason = cmp.Or(t.reason, reason) }

// Take gives the reason that was noted since the last call, or "". A nil Tracker never has one.
func (t *Tracker) Take() string {
	if t == nil {
		return ""
	}
	reason := t.reason
	t.reason = ""
	return reason
}

// Tracked returns the scope with a tracker that hears of every name that is read, through hostvars too.
func (s *Scope) Tracked(tracker *Tracker) *Scope {
	tracked := *s
	tracked.tracker = tracker
	return &tracked
}

func (t *Tracker) ask(read Read, found bool) {
	if t.Source != nil && t.reason == "" {
		t.noteSource(read.Name, t.Source(read, found))
	}
}

func (t *Tracker) noteSource(name, source string) {
	if source != "" && t.reason == "" {
		t.reason = "'" + name + "' comes from " + source
	}
}

func (s *Scope) track(name string, winner Definition, found bool) {
	s.tracker.noteSource(name, s.unknownSource(name, winner, found))
	s.tracker.ask(Read{Host: s.host, Name: name, Definition: winner}, found)
}

// unknownSource names what keeps a variable from being known, or gives "".
func (s *Scope) unknownSource(name string, winner Definition, found bool) string {
	if unknown, ok := winner.Value.(Unknown); ok {
		return unknown.From
	}
	readByAnotherHost := s.frame == nil || s.standIn != ""
	if readByAnotherHost && winner.unsure != "" {
		return winner.unsure
	}
	if name == "groups" || name == "hostvars" {
		return s.store.unknown[name]
	}
	if s.host == nil {
		return ""
	}
	gaps := &s.host.Unknown
	switch {
	case name == "group_names":
		return gaps.Groups
	case name == "ansible_facts" || !found && IsFact(name):
		return gaps.Facts
	case !found:
		return cmp.Or(gaps.Names, s.unknownFile)
	}
	return ""
}

// Gaps is what a plan does not know of a host, beyond the values that are marked Unknown. Each field names the source.
type Gaps struct {
	Names  string // any variable that nothing defines so far
	Facts  string
	Groups string
}

// MarkUnknown says that a plan cannot know `groups`, or which hosts `hostvars` has.
func (s *Store) MarkUnknown(name, source string) {
	if s.unknown == nil {
		s.unknown = map[string]string{}
	}
	s.unknown[name] = source
}

// ForgetUnsure marks as Unknown the variables that the host has only if no task before theirs failed.
func (h *Host) ForgetUnsure() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for kind, learned := range h.learned {
		for name, e := range learned {
			if e.source.Unsure != "" {
				h.put(Kind(kind), name, Unknown{e.source.Unsure}, e.source)
			}
		}
	}
}

// commonFacts are the beginnings of the names of the facts that setup gives a Linux host.
var commonFacts = strings.Fields(`all_ipv4_addresses all_ipv6_addresses architecture date_time default_ipv4 default_ipv6 devices
	distribution dns domain env fqdn hostname interfaces kernel local lsb machine memfree_mb memory_mb memtotal_mb mounts nodename
	os_family pkg_mgr processor selinux service_mgr ssh_host_key system user_dir user_gid user_id user_uid user_shell virtualization
	eth ens enp eno em bond br wlan lo docker tun apparmor bios_ board_ chassis_ cmdline effective_ fips form_factor is_chroot lvm
	proc_cmdline product_ python_version real_ swap uptime userspace_`)

// IsFact reports whether a variable of this name usually comes from setup.
func IsFact(name string) bool {
	rest, ok := strings.CutPrefix(name, "ansible_")
	if !ok || strings.HasPrefix(rest, "loop") {
		return false
	}
	return rest == "python" || slices.ContainsFunc(commonFacts, func(fact string) bool { return strings.HasPrefix(rest, fact) })
}
