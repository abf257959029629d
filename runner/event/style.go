package event

// Style is what Ansible's callbacks were set to add to plain output.
type Style struct {
	YAML  bool `json:"yaml,omitempty"` // results are printed as YAML
	Timer bool `json:"timer,omitempty"`

	FailuresToStderr bool `json:"failures_to_stderr,omitempty"`

	// Profile is the order in which the tasks' times are listed at the end; empty if they are not.
	Profile            Order `json:"profile,omitempty"`
	ProfileLimit       int   `json:"profile_limit,omitempty"` // 0 for all
	ProfileSummaryOnly bool  `json:"profile_summary_only,omitempty"`
}

// Order is a way to sort by time.
type Order string

// The orders.
const (
	Descending Order = "descending"
	Ascending  Order = "ascending"
	Unsorted   Order = "none"
)
