package emit

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"playhead/runner/event"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// Mask stands in for a secret.
const Mask = "********"

// A password shorter than this is masked only where it is a whole value: as a part of other text it would
// match by chance, and the holes would spell it out.
const shortPassword = 4

// Secrets knows which texts must not be shown.
type Secrets struct {
	vault *templating.Vault

	passwords texts // of logins, become and prompts
	arguments texts // the passwords that modules were given
}

// texts is a set that is read far more often than it grows.
type texts struct {
	adding sync.Mutex
	list   atomic.Pointer[[]string] // the longest first
}

func (t *texts) all() []string {
	if list := t.list.Load(); list != nil {
		return *list
	}
	return nil
}

func (t *texts) add(text string) {
	if text == "" || slices.Contains(t.all(), text) {
		return
	}
	t.adding.Lock()
	defer t.adding.Unlock()
	list := append(slices.Clone(t.all()), text)
	slices.SortFunc(list, func(a, b string) int { return len(b) - len(a) })
	t.list.Store(&list)
}

func (t *texts) hide(text string) string {
	for _, secret := range t.all() {
		if len(secret) >= shortPassword || text == secret {
			text = strings.ReplaceAll(text, secret, Mask)
		}
	}
	return text
}

// AddPassword hides a text from every later event. What a template makes of it is hidden as a vaulted value is.
func (s *Secrets) AddPassword(password string) {
	s.passwords.add(password)
	s.vault.Conceal(password)
}

// VaultPasswords lists the passwords of the vaults that the run has opened so far.
func (s *Secrets) VaultPasswords() []string { return s.vault.UsedPasswords() }

// AddArgument hides a password that a module was given, as a vaulted value is hidden. The module masks it in its
// own result; live plain output shows it only where the playbook prints it.
func (s *Secrets) AddArgument(password string) { s.arguments.add(password) }

// Any reports whether there is anything to hide.
func (s *Secrets) Any() bool { return s.passwords.all() != nil || s.anyPrintable() }

func (s *Secrets) anyPrintable() bool { return s.arguments.all() != nil || s.vault.HasSecrets() }

// Hide masks passwords and vaulted values in text.
func (s *Secrets) Hide(text string) string { return s.hidePrintable(s.passwords.hide(text)) }

func (s *Secrets) hidePrintable(text string) string { return s.vault.Mask(s.arguments.hide(text)) }

// HideIn is Hide for each text in a value. Use it before a value is quoted or cut, which would disguise a secret.
func (s *Secrets) HideIn(v any) any {
	if !s.Any() {
		return v
	}
	return mapText(v, s.Hide)
}

// printedByAnsible are the events in which Ansible's own output would show a vaulted value.
var printedByAnsible = []event.Type{
	event.TypePlay, event.TypeTask, event.TypeRetry, event.TypeResult, event.TypeLoop, event.TypeIncluded, event.TypeRecap,
}

// protect returns the event without secrets. Passwords are gone for good; vaulted values stay in Unmasked.
func (s *Secrets) protect(e event.Event) event.Event {
	if !s.Any() || e.Type == event.TypeAnswer && e.Private {
		return e
	}
	if s.passwords.all() != nil {
		e, _ = rewrite(e, s.passwords.hide)
	}
	if !s.anyPrintable() {
		return e
	}
	masked, differs := rewrite(e, s.hidePrintable)
	if differs && slices.Contains(printedByAnsible, e.Type) {
		e.Problem = masked.Problem
		masked.Unmasked = &e
	}
	return masked
}

// rewriter passes the free text of an event through hide, copying what it changes. Names of hosts, types
// and statuses are left, since readers fold by them.
type rewriter struct {
	hide    func(string) string
	changed bool
}

func rewrite(e event.Event, hide func(string) string) (event.Event, bool) {
	r := &rewriter{hide: hide}
	r.text(&e.Task, &e.Text, &e.Command, &e.Message, &e.Fix)
	r.json(&e.Result, &e.Stats)
	r.cell(&e.Item, &e.Route, &e.Detail, &e.Problem)
	edit(&e.Play, func(p *event.Play) { r.text(&p.Name) })
	editAll(&e.Rows, func(row *event.Row) { r.text(&row.Name) })
	editAll(&e.Breaks, func(b *event.Break) { r.text(&b.Spec) })
	edit(&e.Stop, func(stop *event.Stop) {
		editAll(&stop.Holds, func(h *event.Hold) {
			r.text(&h.Task, &h.Reason)
			r.json(&h.Args, &h.Result)
			r.cell(&h.Item, &h.Route, &h.Detail, &h.Problem)
		})
	})
	return e, r.changed
}

func (r *rewriter) cell(item **event.Item, route **event.Route, detail **event.Detail, problem **event.Problem) {
	edit(item, func(i *event.Item) { r.text(&i.Label) })
	edit(route, r.route)
	edit(problem, func(p *event.Problem) { r.text(&p.Message, &p.Excerpt, &p.Hint) })
	edit(detail, func(d *event.Detail) {
		r.text(&d.Diff, &d.Via)
		edit(&d.Skip, func(skip *event.Skip) {
			r.text(&skip.Condition)
			editAll(&skip.Values, func(v *event.Variable) { r.text(&v.Value) })
		})
	})
}

func (r *rewriter) route(route *event.Route) {
	for _, s := range []*event.Setting{&route.Address, &route.Port, &route.User, &route.BecomeUser} {
		r.text(&s.Value, &s.Written)
	}
}

// HideRoute masks a route that is asked for outside the stream.
func (s *Secrets) HideRoute(route *event.Route) { (&rewriter{hide: s.Hide}).route(route) }

func edit[T any](field **T, change func(*T)) {
	if *field != nil {
		own := **field
		change(&own)
		*field = &own
	}
}

func editAll[T any](field *[]T, change func(*T)) {
	*field = slices.Clone(*field)
	for i := range *field {
		change(&(*field)[i])
	}
}

func (r *rewriter) text(fields ...*string) {
	for _, field := range fields {
		if hidden := r.hide(*field); hidden != *field {
			*field, r.changed = hidden, true
		}
	}
}

func (r *rewriter) json(fields ...*json.RawMessage) {
	for _, field := range fields {
		if *field == nil {
			continue
		}
		v, err := templating.ParseJSON(*field)
		if err != nil {
			v = Mask // what cannot be searched is not shown
		}
		if hidden := JSON(mapText(v, r.hide)); !bytes.Equal(hidden, *field) {
			*field, r.changed = hidden, true
		}
	}
}

// JSON writes a value as events carry it.
func JSON(v any) json.RawMessage {
	return templating.JSON(v, templating.JSONStyle{Sort: true, Spaced: true})
}

func mapText(v any, change func(string) string) any {
	switch v := v.(type) {
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = mapText(item, change)
		}
		return list
	case *templating.Dict:
		dict := templating.NewDict()
		for key, value := range v.All() {
			dict.Set(key, mapText(value, change))
		}
		return dict
	}
	if text, ok := templating.AsString(v); ok {
		return change(text)
	}
	return v
}

// HideByName masks, at any depth, each value that is kept under a password's name.
func HideByName(v any) any {
	switch v := v.(type) {
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = HideByName(item)
		}
		return list
	case *templating.Dict:
		dict := templating.NewDict()
		for key, value := range v.All() {
			if vars.IsPassword(templating.Str(key)) {
				value = Mask
			}
			dict.Set(key, HideByName(value))
		}
		return dict
	}
	return v
}
