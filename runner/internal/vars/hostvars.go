package vars

import "playhead/templating"

// hostvars gives each host's variables, without those of any play.
type hostvars struct{ from *Scope }

func (h hostvars) Lookup(name string) (any, bool) {
	store := h.from.store
	if !store.Inventory().Has(name) && !IsLoopback(name) {
		return nil, false
	}
	s := &Scope{store: store, host: store.Host(store.Canonical(name)), trace: h.from.trace, tracker: h.from.tracker, reads: h.from.reads, unwatched: h.from.unwatched, throughHostvars: true}
	s.inventoryLayers()
	if s.unread != nil {
		return unreadable{s.unread}, true
	}
	return s, true
}

// Lacks words a missing host as Ansible does, since debug prints that text.
func (h hostvars) Lacks(name string) string { return "hostvars['" + name + "']" }

// Lacks words a variable that a host in hostvars does not have.
func (s *Scope) Lacks(name string) string {
	if s.frame != nil {
		return ""
	}
	return "object of type 'HostVarsVars' has no attribute '" + name + "'"
}

func (h hostvars) Names() []string { return h.from.store.Inventory().Hosts() }

// unreadable stands for a host whose files cannot be read. Like a vault value with no password, it fails when used.
type unreadable struct{ err error }

func (u unreadable) Unseal() (*templating.Text, error) { return nil, u.err }
func (unreadable) Ciphertext() string                  { return "" }
