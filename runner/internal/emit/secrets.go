package emit

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"playhead/runner/event"
	"playhead/runner/internal/playbook"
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
	// InInventory reports whether the inventory has a host. It may be nil.
	InInventory func(name string) bool

	vault *templating.Vault

	passwords texts // of logins, become and prompts
	arguments texts // the passwords that modules were given
}

// NewSecrets is for a list of secrets other than the stream's own.
func NewSecrets(vault *templating.Vault) *Secrets { return &Secrets{vault: vault} }

// Apart gives Secrets that mask all that s does now, and keep to themselves what they learn. They are for looking.
func (s *Secrets) Apart() *Secrets {
	apart := NewSecrets(s.vault.Scratch())
	apart.InInventory = s.InInventory
	apart.passwords.list.Store(s.passwords.list.Load())
	apart.arguments.list.Store(s.arguments.list.Load())
	return apart
}

// unlessHost gives hide, but for the names of hosts, which the run shows anyway.
func (s *Secrets) unlessHost(hide func(string) string) func(string) string {
	return func(name string) string {
		if vars.IsLoopback(name) || s.InInventory != nil && s.InInventory(name) {
			return name
		}
		return hide(name)
	}
}

// Vault is what a template must be rendered with, for s to learn what it makes of a secret.
func (s *Secrets) Vault() *templating.Vault { return s.vault }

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

// AddPassword hides a text from every later event. What a template makes of it is hidden as a no_log value is.
func (s *Secrets) AddPassword(password string) {
	s.passwords.add(password)
	s.vault.Conceal(password)
	s.vault.Private().Conceal(password)
}

// VaultPasswords lists the passwords of the vaults that the run has opened so far.
func (s *Secrets) VaultPasswords() []string { return s.vault.UsedPasswords() }

// AddArgument hides a password that a module was given, as a vaulted value is hidden. The module masks it in its
// own result; live plain output shows it only where the playbook prints it.
func (s *Secrets) AddArgument(password string) { s.arguments.add(password) }

// fileAndTimeFields are the fields of a result that describe the work, and hold nothing that it read or made. To mask
// "root" or "0644" wherever they turn up would hide much of a run, and protect nothing.
var fileAndTimeFields = strings.Fields(`ansible_index_var ansible_loop_var attempts delta dest diff elapsed encoding end exception
	false_condition gid group invocation mode owner path rc size skip_reason source src start state status stop uid`)

// stockMessages are the same for every task, so they tell nothing about one.
var stockMessages = []string{"non-zero return code", "All items completed", "All items skipped", "One or more items failed"}

// AddHidden hides the value that a no_log task gave a variable. Plain output shows it only where debug prints it.
func (s *Secrets) AddHidden(v any) {
	concealResult(s.vault, v)
	concealResult(s.vault.Private(), v)
}

func concealResult(secrets *templating.Vault, v any) {
	result, isDict := v.(*templating.Dict)
	if !isDict || result.Value("changed") == nil {
		secrets.ConcealAll(v)
		return
	}
	for key, value := range result.All() {
		switch name := templating.Str(key); {
		case name == "results":
			for _, item := range playbook.List(value) {
				concealResult(secrets, item)
			}
		case slices.Contains(fileAndTimeFields, name), name == "msg" && slices.Contains(stockMessages, templating.Str(value)):
		case name == "cmd" || name == "name": // mostly ordinary words, such as a program's name
			for _, word := range playbook.List(value) {
				secrets.ConcealWord(templating.Str(word))
			}
		default:
			secrets.ConcealAll(value)
		}
	}
}

// reportedKey is where a module of ansible-core 2.22 or later lists the secrets that it has left in its result.
const reportedKey = "_ansible_new_secrets"

// TakeReported hides the secrets that a module's result lists, and removes the list.
func (s *Secrets) TakeReported(result *templating.Dict) {
	listed, ok := result.Get(reportedKey)
	if !ok {
		return
	}
	result.Delete(reportedKey)
	for _, secret := range playbook.List(listed) {
		s.AddPassword(templating.Str(secret))
	}
}

// Any reports whether there is anything to hide.
func (s *Secrets) Any() bool { return s.passwords.all() != nil || s.anyPrintable() }

func (s *Secrets) anyPrintable() bool { return s.arguments.all() != nil || s.vault.HasSecrets() }

// Hide masks passwords and vaulted values in text.
func (s *Secrets) Hide(text string) string { return s.hidePrintable(s.passwords.hide(text)) }

func (s *Secrets) hidePrintable(text string) string { return s.vault.Mask(s.arguments.hide(text)) }

// SecretPart gives a text from the start of its first secret to the end of its last, or "" if it has none.
func (s *Secrets) SecretPart(text string) string {
	hidden := s.Hide(text)
	if hidden == text {
		return ""
	}
	pieces := strings.Split(hidden, Mask)
	part := strings.TrimPrefix(text, pieces[0])
	return strings.TrimSuffix(part, pieces[len(pieces)-1])
}

// HideDelegate is Hide for a name that may be a host's, which stays as it is.
func (s *Secrets) HideDelegate(name string) string {
	return s.unlessHost(s.Hide)(name)
}

// HideNoLog masks no_log values, and what was made of them or of a password. A short text, such as "0" or "yes", is
// far more often another task's own.
func (s *Secrets) HideNoLog(text string) string {
	if len(text) < shortPassword {
		return text
	}
	return s.vault.Private().Mask(text)
}

// HidesEntry reports whether a value is secret by its key: a password, or a boolean or short number from a vault.
func (s *Secrets) HidesEntry(key, value any) bool {
	return vars.IsPassword(templating.Str(key)) || s.vault.HidesKey(key) && templating.IsShort(value)
}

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

// protect returns the event without secrets. Passwords are gone for good; what plain output may show stays in Unmasked.
func (s *Secrets) protect(e event.Event) event.Event {
	if !s.Any() || e.Type == event.TypeAnswer && e.Private {
		return e
	}
	if s.passwords.all() != nil {
		e, _ = rewrite(s, e, s.passwords.hide)
	}
	if !s.anyPrintable() {
		return e
	}
	masked, differs := rewrite(s, e, s.hidePrintable)
	if differs && slices.Contains(printedByAnsible, e.Type) {
		printed := s.printable(e)
		printed.Problem, printed.Inputs = masked.Problem, masked.Inputs
		masked.Unmasked = &printed
	}
	return masked
}

// printable masks the no_log values that a task has used, and leaves vaulted ones.
func (s *Secrets) printable(e event.Event) event.Event {
	if !s.vault.Private().HasSecrets() {
		return e
	}
	printed, _ := rewrite(s, e, s.HideNoLog)
	// A name that is written out gives nothing away. One that is a template was masked when it was rendered.
	printed.Task, printed.Play, printed.Rows = e.Task, e.Play, e.Rows
	if e.Status == event.OK && e.Detail != nil && e.Detail.Show {
		printed.Result = e.Result // debug may be the operator's one chance to see a password that was generated
	}
	return printed
}

// HideRoute masks a route that is asked for outside the stream.
func (s *Secrets) HideRoute(route *event.Route) *event.Route {
	if s.Any() {
		route, _ = rewrite(s, route, s.Hide)
	}
	return route
}
