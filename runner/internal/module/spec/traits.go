package spec

// Traits says what kind of work a module does, so that no other package needs a list of names.
type Traits uint32

const (
	// GivesFacts is for a module whose result sets variables that only running it can name.
	GivesFacts Traits = 1 << iota
	// GathersFacts is for setup and gather_facts, which describe the machine. They give facts too.
	GathersFacts
	// SetsNamedVariables is for set_fact, whose arguments name the variables that it sets.
	SetsNamedVariables
	// LoadsVariables is for include_vars, which may set a variable of any name.
	LoadsVariables
	// RunsOnce is for a module that runs for one host of a batch, whatever the task says.
	RunsOnce
	// ChangesInventory is for a module that adds hosts or groups.
	ChangesInventory
	// Prints is for debug, whose result is its output.
	Prints
	// Guards is for assert and fail, which are there to stop a host.
	Guards
	// Waits is for a module that lets time pass, so that what was seen before it may no longer hold.
	Waits
	// EditsFile is for a module that changes a part of a file and keeps the rest.
	EditsFile
	// WritesFile is for a module that replaces a whole file.
	WritesFile
	// OneFile is for a module that works on the file at its path or dest with no tool, unless an option asks for one.
	OneFile
	// Undoable is for a module that changes only files, links and directories, so that restoring those takes its work back.
	Undoable
	// RunsCommand is for a module that runs the playbook's own command, and cannot know what that does.
	RunsCommand
	// Transfers is for fetch and synchronize, which work between two machines.
	Transfers
	// SpeaksHTTP is for a module that always needs the agent that has HTTP.
	SpeaksHTTP
	// MayDownload is for a module that needs that agent if an argument holds a URL.
	MayDownload
	// TakesPython is for a module that is told which Python the operator has named, as its option _python.
	TakesPython
	// OnlyReads is for a module that never changes a machine, the controller included.
	OnlyReads
	// CanPredict is for a module that can say whether it would change anything, and touch nothing.
	CanPredict
	// Settles is for a module whose probe, if it finds nothing to do, gives the very result that running it
	// would. Where it would act without reporting a change, the module sets Call.Touched.
	Settles
)

// Has reports whether t holds any of the wanted traits.
func (t Traits) Has(wanted Traits) bool { return t&wanted != 0 }

// Probeable reports whether a module can be asked what it would do, at once and with nothing touched.
func (t Traits) Probeable() bool { return t.Has(CanPredict|OnlyReads) && !t.Has(Waits) }
