package wire

// An agent is started as: PROGRAM AgentFlag MARKER FOLDER [OPTION...]. It moves to FOLDER and prints
// the line "MARKER:ready", which tells its frames from whatever a login printed before them.
const (
	AgentFlag = "--playhead-agent"
	Ready     = "ready"

	// OptionTemporary asks the agent to remove its program and the folder that holds it.
	OptionTemporary = "temporary"
	// OptionBecome tells the agent that it stands in for a fresh sudo, su or doas for each task.
	OptionBecome = "become"
)
