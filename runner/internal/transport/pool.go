package transport

import (
	"context"
	"errors"
	"sync"
	"time"

	"playhead/runner/internal/launch"
)

// Options are a Pool's settings.
type Options struct {
	// Ask puts a question to the operator: an unknown host key, a key's passphrase, a server's own
	// prompt. It is called for one question at a time. If it is nil there is nobody to ask.
	Ask      func(ctx context.Context, question string, secret bool) (string, error)
	Warn     func(string)
	Isolated *Isolated
}

// Isolated keeps a Pool from the user's ssh configuration, keys, ssh-agent and known_hosts, and from
// running ssh. The only key is Endpoint.KeyFile.
type Isolated struct {
	KnownHostsFile string
}

// UnreachableError is a failure to reach a machine, or to stay connected to it.
type UnreachableError = launch.UnreachableError

var errClosed = errors.New("the run's connections are closed")

// Pool owns every connection and agent of a run.
type Pool struct {
	options Options
	ctx     context.Context
	cancel  context.CancelCauseFunc
	work    sync.WaitGroup // every goroutine, and every method in progress
	asking  chan struct{}  // held from a question to its effect, so that nobody is asked twice
	warned  sync.Map

	configs     configs
	keys        keyring
	knownHosts  knownHosts
	names       names
	changes     changes
	descriptors descriptors
	semaphores  semaphores
	worked      sync.Map // the endpoints on which a module has run
	announcers  sync.Map // the doors that announce the run

	mu       sync.Mutex
	machines map[machineKey]*machine
	logins   map[string][]*machine // the same, by address
}

// NewPool returns a pool with no connections.
func NewPool(options Options) *Pool {
	p := &Pool{
		options:     options,
		asking:      make(chan struct{}, 1),
		keys:        keyring{passphrases: map[string]givenPassphrase{}},
		knownHosts:  knownHosts{parsed: map[string]parsedHosts{}},
		machines:    map[machineKey]*machine{},
		logins:      map[string][]*machine{},
		changes:     changes{jobs: map[string]time.Time{}},
		descriptors: descriptors{limit: descriptorsForConnections(), costs: map[*connection]int{}},
	}
	p.ctx, p.cancel = context.WithCancelCause(context.Background())
	p.configs = configs{pool: p, files: map[string]*configSet{}}
	return p
}

// Close ends every agent, with whatever it is running, and waits for the pool's goroutines.
func (p *Pool) Close() {
	p.mu.Lock()
	p.cancel(errClosed)
	p.mu.Unlock()
	p.work.Wait()
}

// ForgetFailures lets machines that could not be reached be tried again. Until then the first
// failure answers for all, so that many hosts delegating to one dead machine wait for it once.
func (p *Pool) ForgetFailures() {
	p.forgetFailures(func(machineKey) bool { return true })
}

func (p *Pool) forgetFailures(of func(machineKey) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for key, m := range p.machines {
		if of(key) {
			m.forgetFailure()
		}
	}
}

// enter counts the caller as work that Close waits for. It reports false if the pool is closed.
func (p *Pool) enter() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ctx.Err() != nil {
		return false
	}
	p.work.Add(1)
	return true
}

func (p *Pool) machine(key machineKey) *machine {
	p.mu.Lock()
	defer p.mu.Unlock()
	m := p.machines[key]
	if m == nil {
		m = &machine{pool: p, key: key}
		p.machines[key] = m
		p.logins[key.endpoint.Address] = append(p.logins[key.endpoint.Address], m)
	}
	return m
}

// dropOutdated closes the logins at an address that Ansible would no longer hold: the next task's own, which
// is then made afresh, and those of accounts that the task may want to change.
func (p *Pool) dropOutdated(address string, since uint64) {
	p.mu.Lock()
	machines := p.logins[address]
	p.mu.Unlock()
	for _, m := range machines {
		m.resetIf(func(c *connection) bool { return m.key.hops == 0 && c.outdated(since) })
	}
}

func (p *Pool) warn(message string) {
	if _, repeated := p.warned.LoadOrStore(message, true); !repeated && p.options.Warn != nil {
		p.options.Warn(message)
	}
}
