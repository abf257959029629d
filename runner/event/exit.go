package event

// The exit statuses. Where Ansible has one for the same cause, it is Ansible's.
const (
	ExitOK          = 0
	ExitError       = 1
	ExitFailed      = 2
	ExitUsage       = 2
	ExitUnreachable = 4
	ExitUnreadable  = 4
	ExitExtraVars   = 5
	ExitStopped     = 99
	ExitCrashed     = 250
)

// ExitStatus is one line of the manual's table.
type ExitStatus struct {
	Status int
	Means  string
}

// ExitStatuses lists every status with which the program ends.
var ExitStatuses = []ExitStatus{
	{ExitOK, "No host failed"},
	{ExitError, "A playbook, role, import, handler or vault password is missing, a setting is refused, `--limit` leaves no host, a run cannot be resumed, `plan --strict` found a hazard, or `diff` found a difference"},
	{ExitFailed, "A host failed, or a flag is wrong"},
	{ExitUnreachable, "A host was unreachable, a playbook or variable file has bad YAML, an inventory breaks off, or a module or keyword is unknown"},
	{ExitExtraVars, "`-e` gives something other than a dictionary, or `exec` is given no command"},
	{ExitStopped, "The run was stopped: by the operator, by a signal, or at a stop with nobody there"},
	{ExitCrashed, "playhead has a bug, and prints its stack"},
}
