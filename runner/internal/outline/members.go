package outline

import (
	"playhead/runner/internal/action/control"
	"playhead/runner/internal/ledger"
	"playhead/templating"
)

// members is what ansible_play_hosts_all lists. It differs from the hosts that take the play's tasks: it ignores the
// keyword order, and follows the inventory as that changes.
type members struct {
	hosts []*ledger.Host
	has   map[string]bool

	groups *templating.Dict // the inventory's when the pattern was matched; it makes a new one after each change
}

func (p *Play) setMembers(names []string) {
	fresh := members{has: make(map[string]bool, len(names)), groups: p.Outline.store.Inventory().Groups()}
	for _, name := range names {
		fresh.hosts = append(fresh.hosts, p.Outline.ledger.Host(name))
		fresh.has[name] = true
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.members, p.lists = fresh, nil
}

// RefreshMembers matches the play's pattern again, if the inventory has changed.
func (p *Play) RefreshMembers() {
	groups := p.Outline.store.Inventory().Groups()
	p.mu.Lock()
	current := p.members.groups == groups
	p.mu.Unlock()
	if current || p.Patterns == nil {
		return
	}
	if names, err := p.matchPatterns(); err == nil { // a pattern that no longer works leaves the list as it was
		p.setMembers(names)
	}
}

// NoteJoin lists a host that add_host is about to change. As in Ansible, it need not match the play's pattern.
func (p *Play) NoteJoin(join *control.Join) {
	if join.Group != "" || !join.Changes(p.Outline.store.Inventory()) {
		return
	}
	name := join.Host
	h := p.Outline.ledger.Host(name)
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.members.has[name] {
		p.members.hosts = append(p.members.hosts, h)
		p.members.has[name] = true
		p.lists = nil
	}
}

// IsHostList reports whether a variable is one of the lists that a host leaves when it fails or ends.
func IsHostList(name string) bool {
	return name == "ansible_play_hosts" || name == "ansible_play_batch" || name == "play_hosts"
}
