package host

import "strings"

// DiffLimit is the size of the largest text that a diff shows, as in Ansible.
const DiffLimit = 104448

// Diff is one entry of a result's diff. Before and After are both text or both Fields.
type Diff struct {
	Before       any    `json:"before,omitempty"`
	After        any    `json:"after,omitempty"`
	BeforeHeader string `json:"before_header,omitempty"`
	AfterHeader  string `json:"after_header,omitempty"`
	Prepared     string `json:"prepared,omitempty"`

	// These say why a side is left out.
	BeforeBinary int `json:"dst_binary,omitempty"`
	AfterBinary  int `json:"src_binary,omitempty"`
	BeforeLarger int `json:"dst_larger,omitempty"`
	AfterLarger  int `json:"src_larger,omitempty"`
}

// AddDiff adds to the result's diff, in diff mode only.
func (c *Call) AddDiff(d Diff) {
	if c.Diff {
		c.diffs = append(c.diffs, d)
	}
}

// ContentDiff compares two whole files, leaving out a side that is binary or past DiffLimit.
func ContentDiff(beforeHeader, before, afterHeader, after string) Diff {
	var d Diff
	switch {
	case len(before) > DiffLimit:
		d.BeforeLarger = DiffLimit
	case strings.Contains(before, "\x00"):
		d.BeforeBinary = 1
	default:
		d.Before, d.BeforeHeader = before, beforeHeader
	}
	switch {
	case len(after) > DiffLimit:
		d.AfterLarger = DiffLimit
	case strings.Contains(after, "\x00"):
		d.AfterBinary = 1
	default:
		d.After, d.AfterHeader = after, afterHeader
	}
	return d
}
