package ledger

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"playhead/runner/event"
	"playhead/runner/seal"
	"playhead/templating"
)

// A journal is a line that names its format, and then sealed frames. The first frame has the caller's header, and
// needs no vault's password. Each later one has a byte that says whether it starts a gob stream, and whole entries.
const (
	formatName      = "playhead journal "
	formatLine      = formatName + "2\n"
	firstFormatLine = formatName + "1\n"

	startsStream    = 'S'
	continuesStream = 'C'
	largeFrame      = 1 << 20
	longQueue       = 1000 // entries
)

// Journal appends to a run's journal. A nil *Journal keeps nothing. After a failure it warns once, removes the file,
// which would now resume from too early, and keeps nothing more.
type Journal struct {
	file  *os.File
	key   *seal.Key
	vault *templating.Vault
	warn  func(error)

	temporary bool
	paused    atomic.Bool
	lingering *os.File // see Linger

	mu      sync.Mutex // guards these five
	queue   []*entry
	added   serial
	outline map[event.Key]string
	began   map[string]serial // by host, its last task that may change a machine
	vaults  []string          // the passwords that frames are sealed with

	writing sync.Mutex // guards these; taken before mu
	frames  *seal.Writer
	encoder *gob.Encoder
	buffer  bytes.Buffer
	scratch []byte
	routes  routes
	stream  byte
	failed  bool

	syncing sync.Mutex   // taken before writing
	durable atomic.Int64 // the serial of the last entry that is safe on disk

	work    chan bool // for the goroutine that writes in the background; true asks it to sync too
	stopped chan struct{}
}

func newJournal(file *os.File, key *seal.Key, frames int, vault *templating.Vault, warn func(error)) *Journal {
	j := &Journal{
		file: file, key: key, vault: vault, warn: warn, outline: map[event.Key]string{}, began: map[string]serial{},
		routes: routes{}, stream: startsStream, work: make(chan bool, 2), stopped: make(chan struct{}),
	}
	j.frames = seal.NewWriter(file, seal.NewSealer(key, j.passwords), frames)
	j.encoder = gob.NewEncoder(&j.buffer)
	go j.inBackground()
	return j
}

func (j *Journal) passwords() []string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.vaults
}

func digest(password string) string {
	sum := sha256.Sum256([]byte(password))
	return string(sum[:])
}

func (j *Journal) add(e *entry) serial {
	if j == nil {
		return 0
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.enqueue(e)
}

// forgetFromNow makes a resumed run forget the cells that a host finishes from now on.
func (j *Journal) forgetFromNow(host string) {
	if j == nil {
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.enqueue(&entry{Back: &backEntry{Host: host, After: j.added}})
}

// Pause makes the journal drop what it is given, or take it again.
func (j *Journal) Pause(paused bool) {
	if j != nil {
		j.paused.Store(paused)
	}
}

func (j *Journal) listens() bool { return j != nil && !j.paused.Load() }

func (j *Journal) works() bool {
	if j == nil {
		return false
	}
	j.writing.Lock()
	defer j.writing.Unlock()
	return !j.failed
}

func (j *Journal) enqueue(e *entry) serial {
	if !j.listens() {
		return j.added
	}
	j.queue = append(j.queue, e)
	j.added++
	return j.added
}

func (j *Journal) addOutline(steps []Written) {
	if j == nil {
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	var fresh []Written
	for _, s := range steps {
		if known, ok := j.outline[s.Key]; j.listens() && (!ok || known != s.Digest) {
			j.outline[s.Key] = s.Digest
			fresh = append(fresh, s)
		}
	}
	if fresh != nil {
		j.enqueue(&entry{Outline: fresh})
	}
}

func (j *Journal) begin(b *Begun) {
	j.mu.Lock()
	now, needed := j.enqueue(&entry{Begun: b}), serial(0)
	if b.Changes {
		for _, host := range b.Hosts {
			last, ok := j.began[host]
			if !ok {
				last = now // or nothing on disk would say that the host may have been touched
			}
			needed, j.began[host] = max(needed, last), now
		}
	}
	j.mu.Unlock()
	if b.Changes && !j.temporary {
		j.syncTo(needed)
		j.ask(true)
	}
}

func (j *Journal) writeSoon() {
	if j != nil && len(j.work) == 0 {
		j.ask(false)
	}
}

// writeIfLong keeps a task on many hosts from leaving all its entries in memory until it ends.
func (j *Journal) writeIfLong() {
	if j == nil {
		return
	}
	j.mu.Lock()
	isLong := len(j.queue) >= longQueue
	j.mu.Unlock()
	if isLong {
		j.writeSoon()
	}
}

func (j *Journal) ask(sync bool) {
	select {
	case j.work <- sync:
	default: // begin syncs for itself if it must
	}
}

func (j *Journal) inBackground() {
	defer close(j.stopped)
	for sync := range j.work {
		written := j.write()
		if sync {
			j.syncTo(written)
		}
	}
}

// write hands all that was added to the kernel, where a kill cannot lose it, and gives the last entry's serial.
func (j *Journal) write() serial {
	if j == nil {
		return 0
	}
	j.writing.Lock()
	defer j.writing.Unlock()
	j.mu.Lock()
	j.noteVaults()
	entries, last := j.queue, j.added
	j.queue = nil
	j.mu.Unlock()
	if !j.failed {
		j.fail(j.encode(entries))
	}
	return last
}

func (j *Journal) noteVaults() {
	for _, password := range j.vault.UsedPasswords() {
		if j.listens() && !slices.Contains(j.vaults, password) {
			j.vaults = append(slices.Clip(j.vaults), password)
			j.enqueue(&entry{Vaults: []string{digest(password)}})
		}
	}
}

func (j *Journal) encode(entries []*entry) error {
	for i, e := range entries {
		if j.buffer.Len() == 0 {
			j.buffer.WriteByte(j.stream)
			j.stream = continuesStream
		}
		if e.Turn != nil {
			j.routes.shorten(e.Turn.ID.Host, &e.Turn.Told)
		}
		if err := e.encodeValues(j.scratch[:0], j.vault); err != nil {
			return err
		}
		if e.Values != nil {
			j.scratch = e.Values
		}
		if err := j.encoder.Encode(e); err != nil {
			return err
		}
		if j.buffer.Len() < largeFrame && i+1 < len(entries) {
			continue
		}
		if err := j.frames.Append(j.buffer.Bytes()); err != nil {
			return err
		}
		isHuge := j.buffer.Len() > 4*largeFrame
		j.buffer.Reset()
		if isHuge { // both would keep that much room for the rest of the run
			j.buffer, j.scratch = bytes.Buffer{}, nil
			j.encoder, j.stream = gob.NewEncoder(&j.buffer), startsStream
		}
	}
	return nil
}

// fail needs writing held.
func (j *Journal) fail(err error) {
	if err != nil && !j.failed {
		j.failed = true
		_ = os.Remove(j.file.Name()) // the warning says enough
		j.warn(err)
	}
}

// syncTo waits until an entry would outlast a power cut.
func (j *Journal) syncTo(needed serial) {
	if serial(j.durable.Load()) >= needed {
		return
	}
	j.syncing.Lock()
	defer j.syncing.Unlock()
	if serial(j.durable.Load()) >= needed {
		return
	}
	written := j.write()
	err := j.file.Sync()
	j.durable.Store(int64(written))
	j.writing.Lock()
	defer j.writing.Unlock()
	j.fail(err)
}

// Close ends the journal, and lets another process resume the run. Unless it is to be kept, the file is removed.
// It reports whether the run can be resumed.
func (j *Journal) Close(keep bool) bool {
	if j == nil {
		return false
	}
	keep = keep && !j.temporary
	if !keep {
		if j.lingering != nil {
			j.add(&entry{Closed: true})
			j.write()
		}
		j.writing.Lock()
		j.failed = true
		_ = os.Remove(j.file.Name()) // it expires all the same
		j.writing.Unlock()
	}
	close(j.work)
	<-j.stopped
	if keep {
		j.syncTo(j.add(&entry{Closed: true}))
	}
	j.writing.Lock()
	defer j.writing.Unlock()
	seal.Release(j.file)
	resumable := !j.failed
	j.failed = true // so that a fix after the end writes nothing
	return resumable
}
