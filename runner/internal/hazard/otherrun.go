package hazard

import "slices"

// OtherRun is the one kind that lies on a host, and not in the playbook.
const OtherRun = "other-run"

// OfPlaybooks lists all the other kinds.
var OfPlaybooks = slices.DeleteFunc(slices.Clone(Kinds), func(kind string) bool { return kind == OtherRun })

// OtherRun reports that another run is at work on a host, and whether that is heard.
func (w *Watcher) OtherRun(t *Task, host, message string) bool {
	w.report(t, OtherRun, []string{host}, "# to leave such a host alone:\nplayhead run --exclusive …", "%s", message)
	return !w.silent(t, OtherRun)
}
