package runner

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"playhead/runner/event"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// Saved is how a run was started, as its journal keeps it. It holds no password.
type Saved struct {
	Options Options   `json:"options"`
	Began   time.Time `json:"began"`
	WorkDir string    `json:"folder"`
	Env     []string  `json:"env,omitempty"` // the ANSIBLE_* variables, each NAME=VALUE
	// EnvDigests has a digest of every variable of the environment but the passwords. It is nil in a journal of format 1.
	EnvDigests map[string]string `json:"env_digests,omitempty"`
	Withheld   []string          `json:"withheld,omitempty"` // the passwords that -e gave, by name
}

// Resumable is a run that this process alone has taken up. Give it to Start in Options.Resume, or close it.
type Resumable struct {
	Saved
	stored *ledger.Stored
}

// Reopen takes the journal at a path. Its errors give the cause, to follow "cannot resume: ".
func Reopen(path string) (*Resumable, error) {
	stored, err := ledger.Open(path)
	if err != nil {
		return nil, err
	}
	r := &Resumable{stored: stored}
	if err := json.Unmarshal(stored.Header, &r.Saved); err != nil {
		stored.Close()
		return nil, fmt.Errorf("its journal is damaged: %w", err)
	}
	return r, nil
}

// Close lets another process resume the run.
func (r *Resumable) Close() { r.stored.Close() }

// ReadSaved gives how the run of a journal was started, whoever has it open.
func ReadSaved(path string) (Saved, error) { return parseSaved(ledger.ReadHeader(path)) }

func parseSaved(header []byte, err error) (Saved, error) {
	var saved Saved
	if err == nil {
		err = json.Unmarshal(header, &saved)
	}
	return saved, err
}

// openJournal makes the run's ledger. A new run whose journal cannot be written goes on without.
func (r *Run) openJournal() error {
	o, vault := r.options, r.env.Vault
	warn := func(err error) {
		r.stream.Warn("the run goes on, but cannot be resumed, because its journal cannot be written: " + err.Error())
	}
	var past *ledger.Past
	var err error
	switch {
	case o.Resume != nil:
		if r.journal, past, err = o.Resume.stored.Continue(vault, r.vaultPasswords, warn); err != nil {
			return fmt.Errorf("cannot resume: %w", err)
		}
	case o.Journal != "":
		if r.journal, err = ledger.Create(o.Journal, r.header(), vault, warn); err != nil {
			warn(err)
		}
	case o.Steered && !o.Plan:
		r.journal, _ = ledger.CreateTemporary(vault, func(error) {}) // back and jump say so if there is none
	}
	if o.Linger {
		r.releaseJournal = r.journal.Linger()
	}
	r.ledger = ledger.New(r.store, r.stream, r.journal, past)
	return nil
}

func (r *Run) header() []byte {
	saved := Saved{Options: r.options, Began: r.began, EnvDigests: map[string]string{}}
	saved.WorkDir, _ = os.Getwd() // it was there a moment ago
	saved.Options.ExtraVars, saved.Withheld = r.withoutPasswords(r.options.ExtraVars)
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if IsPassword(name) {
			continue
		}
		saved.EnvDigests[name] = envDigest(name)
		if strings.HasPrefix(name, "ANSIBLE_") {
			saved.Env = append(saved.Env, variable)
		}
	}
	header, _ := json.Marshal(saved) // it is all text and numbers
	return header
}

// envDigest is too short to give a value away, and empty for a variable that is not set.
func envDigest(name string) string {
	value, set := os.LookupEnv(name)
	if !set {
		return ""
	}
	sum := sha256.Sum256([]byte(name + "=" + value))
	return hex.EncodeToString(sum[:4])
}

// changedEnv is stale.Checker.ChangedEnv.
func (s *Saved) changedEnv(name string) string {
	now := envDigest(name)
	if s.EnvDigests == nil || IsPassword(name) || now == s.EnvDigests[name] {
		return ""
	}
	return cmp.Or(now, "unset")
}

// withoutPasswords takes the login and become passwords out of the values of -e, and names them.
func (r *Run) withoutPasswords(extra []string) (kept, withheld []string) {
	for _, given := range extra {
		if strings.HasPrefix(given, "@") {
			kept = append(kept, given)
			continue
		}
		dict, _ := r.parseExtra(given) // the run reports a bad one, and then has nothing to resume
		rest := templating.NewDict()
		for key, value := range dict.All() {
			if name := templating.Str(key); vars.IsLoginPassword(name) && !templating.IsTemplate(value) {
				withheld = append(withheld, name)
			} else {
				rest.Set(key, value)
			}
		}
		if rest.Len() < dict.Len() {
			given = string(templating.JSON(rest, templating.JSONStyle{}))
		}
		kept = append(kept, given)
	}
	return kept, withheld
}

// closeJournal keeps the journal only if there is something to go on with, and says what that is.
func (r *Run) closeJournal(exit int) {
	e := event.Event{Type: event.TypeUndone}
	if r.undone != nil {
		e.Undone = r.undone.Entries()
	}
	leftOut := slices.ContainsFunc(e.Undone, func(u event.Undone) bool { return u.Kind == event.HostStopped })
	unfinished := exit != event.ExitOK || leftOut
	began := r.outline != nil && r.outline.Current() != nil
	if r.options.Resume != nil && r.journal == nil {
		r.options.Resume.Close()
	}
	if r.journal.Close(unfinished && (began || r.options.Resume != nil)) && r.options.Number > 0 {
		e.Command = "playhead resume " + strconv.Itoa(r.options.Number)
	}
	if began && (e.Undone != nil || e.Command != "") {
		r.stream.Send(e)
	}
}
