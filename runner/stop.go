package runner

// StopMode is one of the ways to end a run early. Each gives exit status 99.
type StopMode int

// The ways to stop, from the gentlest.
const (
	Drain   StopMode = iota // let running tasks finish, and start no more
	Cleanup                 // as Drain, but run the `always` sections of the blocks that hosts are in
	Kill                    // end running tasks now, on the hosts too
)
