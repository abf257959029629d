package vars

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"playhead/templating"
)

// Kind is a way in which a host gains variables during a run. Each has its own precedence.
type Kind int

// The kinds, from the weakest.
const (
	Grouped  Kind = iota // just above the inventory: in a plan, by a group that the host may join; in an undo, by the run
	Fact                 // from a module
	Included             // include_vars
	Set                  // set_fact and register
	Override             // the debugger's set
	kindCount
)

// Source says which task gave a host its variables.
type Source struct {
	Origin string
	Pos    templating.Pos
	Hidden bool // no_log
	Row    int  // of the task, if a task wrote them
	// Private says that they may hold what a lookup or another host gave, and so are never sent ahead of their task.
	Private bool
	// Unsure names the task, in a plan, if a failure before it would leave them unset.
	Unsure string
}

type entry struct {
	value  any
	source *Source
	order  int64 // the host's version when the name was first written
}

// Host is what one host has learned during the run.
type Host struct {
	Name    string
	Unknown Gaps // only a plan has any

	onHidden func(value any) // Store.OnHidden

	mu             sync.RWMutex
	learned        [kindCount]map[string]entry
	facts          *templating.Dict // ansible_facts; replaced, never changed
	gathered       bool
	hasUnknownFact bool
	version        atomic.Int64
	readCache      atomic.Pointer[readCache]
}

func (h *Host) get(kind Kind, name string) (entry, bool) {
	h.mu.RLock()
	defer h.mu.RUnlock()
	e, ok := h.learned[kind][name]
	return e, ok
}

// names lists a kind's variables in the order in which they were first written.
func (h *Host) names(kind Kind) []string {
	h.mu.RLock()
	defer h.mu.RUnlock()
	learned := h.learned[kind]
	return slices.SortedFunc(maps.Keys(learned), func(a, b string) int { return cmp.Compare(learned[a].order, learned[b].order) })
}

// Hides reports whether the host got a variable from a no_log task.
func (h *Host) Hides(name string) bool {
	for kind := range kindCount {
		if e, ok := h.get(kind, name); ok && e.source.Hidden {
			return true
		}
	}
	return false
}

// Registered returns the source of a variable from register or set_fact whose value is wanted, or nil.
func (h *Host) Registered(wanted func(value any) bool) *Source {
	for _, name := range h.names(Set) {
		if e, _ := h.get(Set, name); wanted(e.value) {
			return e.source
		}
	}
	return nil
}

// Put gives the host a variable.
func (h *Host) Put(kind Kind, name string, value any, source *Source) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.put(kind, name, value, source)
}

func (h *Host) put(kind Kind, name string, value any, source *Source) {
	// What setup gathers is no secret, even in a play with no_log.
	if source != nil && source.Hidden && h.onHidden != nil && !isStandardFact(kind, name) {
		h.onHidden(value)
	}
	if h.learned[kind] == nil {
		h.learned[kind] = map[string]entry{}
	}
	order := h.version.Add(1)
	if earlier, ok := h.learned[kind][name]; ok {
		order = earlier.order
	}
	h.learned[kind][name] = entry{value, source, order}
}

func isStandardFact(kind Kind, name string) bool {
	return kind == Fact && (strings.HasPrefix(name, "ansible_") && name != "ansible_local" || name == "gather_subset")
}

// AddFacts takes in a module's ansible_facts. A fact never decides how a host is reached.
func (h *Host) AddFacts(facts *templating.Dict, source *Source) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.facts = WithFacts(h.facts, facts)
	for key, value := range Harmless(facts).All() {
		h.put(Fact, templating.Str(key), value, source)
		if _, unknown := value.(Unknown); unknown {
			h.hasUnknownFact = true
		}
	}
}

// Harmless gives those of a module's facts that may become variables.
func Harmless(facts *templating.Dict) *templating.Dict {
	harmless := templating.NewDict()
	for key, value := range facts.All() {
		if !steersConnection(templating.Str(key)) {
			harmless.Set(key, value)
		}
	}
	return harmless
}

// WithFacts returns an ansible_facts dictionary with a module's facts added to it.
func WithFacts(known, facts *templating.Dict) *templating.Dict {
	merged := templating.NewDict()
	if known != nil {
		merged = known.Clone()
	}
	for key, value := range facts.All() {
		name := templating.Str(key)
		if name != "ansible_local" {
			name = strings.TrimPrefix(name, "ansible_")
		}
		merged.Set(name, value)
	}
	return merged
}

var noFacts = templating.NewDict()

// Facts is the host's ansible_facts.
func (h *Host) Facts() *templating.Dict {
	h.mu.RLock()
	defer h.mu.RUnlock()
	if h.facts == nil {
		return noFacts
	}
	return h.facts
}

// MarkGathered records that setup has run for the host.
func (h *Host) MarkGathered() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.gathered = true
}

// Gathered reports whether setup has run for the host.
func (h *Host) Gathered() bool {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return h.gathered
}

// ClearFacts forgets what modules reported.
func (h *Host) ClearFacts() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.facts, h.learned[Fact], h.gathered = nil, nil, false
	h.version.Add(1)
}

// These are how the variables of connection, shell and become plugins begin and end, after "ansible_".
var (
	steeringPrefixes = strings.Fields(`ssh_ become sudo su_ doas_ shell_ paramiko_ private_key remote_ rsync_ async_ winrm_ psrp_ runas_
		httpapi_ netconf_ network_cli_ libssh_ grpc_ persistent_ terminal_ enable_ podman_ kubectl_ chroot_ aws_ssm_
		dzdo_ ksu_ machinectl_ pbrun_ pfexec_ pmrun_ run0_ sesu_`)
	steeringSuffixes = strings.Fields(`_interpreter _exe _executable _extra_args _proxy_command`)
	steeringNames    = strings.Fields(`host port user password connection timeout host_key_checking pipelining executable facts
		network_os delegated_vars command_timeout connect_timeout docker_host docker_user`)
)

// steersConnection reports whether a name could, as a variable, choose a machine, an account or a program.
func steersConnection(name string) bool {
	rest, ok := strings.CutPrefix(name, "ansible_")
	if !ok {
		return strings.HasPrefix(name, "playhead_")
	}
	if strings.HasPrefix(rest, "ssh_host_key_") && strings.Contains(rest, "_public") {
		return false
	}
	return slices.Contains(steeringNames, rest) ||
		slices.ContainsFunc(steeringPrefixes, func(prefix string) bool { return strings.HasPrefix(rest, prefix) }) ||
		slices.ContainsFunc(steeringSuffixes, func(suffix string) bool { return strings.HasSuffix(rest, suffix) })
}

// IsPassword reports whether a variable or an argument holds a password, going by its name.
func IsPassword(name string) bool {
	name = strings.ToLower(name)
	if name == "update_password" {
		return false
	}
	for _, ending := range []string{"password", "passwd", "passphrase", "_pass"} {
		if strings.HasSuffix(name, ending) {
			return true
		}
	}
	return false
}

// gatheredMark is the fact that setup gives, unless it has a filter.
const gatheredMark = "module_setup"

// GatheredFact is the fact by which `gathering = smart` passes a host by. As in Ansible, gather_facts sets it and setup does not.
const GatheredFact = "_ansible_facts_gathered"

// Kept gives the host's facts as modules named them, for a cache.
func (h *Host) Kept(isSecret func(any) bool) *templating.Dict {
	kept := templating.NewDict()
	for _, name := range h.names(Fact) {
		e, _ := h.get(Fact, name)
		_, bySetFact := h.get(Set, name)
		if !e.source.Hidden && (!bySetFact || !isSecret(e.value)) {
			kept.Set(name, e.value)
		}
	}
	if h.Gathered() {
		kept.Set(gatheredMark, true)
	}
	return kept
}

// Restore takes in what Kept gave in an earlier run.
func (h *Host) Restore(facts *templating.Dict, source *Source) {
	h.AddFacts(facts, source)
	if _, ok := facts.Get(gatheredMark); ok {
		h.MarkGathered()
	}
}

// IsLoginPassword reports whether a variable holds the password of a login or of become.
func IsLoginPassword(name string) bool {
	return strings.HasPrefix(name, "ansible_") && IsPassword(name)
}
