package wire

import "time"

// An agent is started as: PROGRAM FLAG MARKER DIRECTORY [SHA256 [OptionTemporary]]. It prints the line
// "MARKER:ready", which tells its frames from whatever a login printed before them. DIRECTORY is where the
// login began, and SHA256 is that of PROGRAM.
const (
	// DoorFlag starts the agent that stays for as long as the connection, and runs no module itself.
	DoorFlag = "--playhead-agent"
	// LocalDoorFlag starts a door where there is no login to repeat: on the controller, or through a connection plugin.
	LocalDoorFlag = "--playhead-agent-local"
	// WorkerFlag starts the agent that runs modules.
	WorkerFlag = "--playhead-agent-worker"

	Ready = "ready"

	// OptionTemporary asks the agent to remove its program and the directory that holds it.
	OptionTemporary = "temporary"
)

// DoorName starts what /proc calls a door. Six hexadecimal digits follow.
const DoorName = "playhead-"

// WindDown is how long a cancelled module gets to stop its commands and remove its temporary files.
const WindDown = 5 * time.Second
