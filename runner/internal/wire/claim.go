package wire

// Announcement is what a run tells the other runs that come to a host. Any account there can read it, and can write a false one.
// Runs of different releases read each other's, so do not change the names.
type Announcement struct {
	ID       string `json:"id"`
	Who      string `json:"who"` // USER@MACHINE
	Process  int    `json:"pid"`
	Number   int    `json:"number,omitempty"`
	Playbook string `json:"playbook"`
	Since    int64  `json:"since"` // in Unix milliseconds, by its controller's clock
}

// Claim goes with a call, and has the door announce the call's run until the connection ends or a Leave comes.
type Claim struct {
	Run Announcement
	// Scope tells apart the hosts that share one kernel's sockets. Runs hear only of those with the same.
	Scope string `json:",omitempty"`
	// Changes says that the run has begun to change the host, or does so now.
	Changes bool `json:",omitempty"`
	// Guard has the call refused if another run is at work, other than those whose IDs are Accepted.
	Guard    bool     `json:",omitempty"`
	Accepted []string `json:",omitempty"`
}
