package hazard

import (
	"slices"
	"strings"

	"playhead/runner/event"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/playbook"
	"playhead/templating"
)

// These checks are about several hosts doing something to one machine.

// claim is something that only one host should be doing.
type claim struct {
	kind  string
	node  *playbook.Node
	row   int // 0 if it spans batches
	place string
	what  string
}

type claimants struct {
	hosts   []string
	seen    map[string]bool
	first   Visit
	content string // what first writes, once it is needed
	differs bool
}

// addClaims files each visit under what it claims, and returns the first claim that several hosts have made.
// what gives "" for a visit that claims nothing.
func (w *Watcher) addClaims(key claim, visits []Visit, what func(Visit) string, compare bool) (claim, *claimants) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.claims == nil {
		w.claims = map[claim]*claimants{}
	}
	var contested claim
	var by *claimants
	for _, v := range visits {
		key.place, key.what = v.Route.Identity(), what(v)
		if key.what == "" {
			continue
		}
		c := w.claims[key]
		if c == nil {
			c = &claimants{first: v, seen: map[string]bool{}}
			w.claims[key] = c
		}
		if c.seen[v.Host] {
			continue
		}
		c.seen[v.Host], c.hosts = true, append(c.hosts, v.Host)
		if compare && len(c.hosts) > 1 && !c.differs {
			if c.content == "" {
				c.content = content(c.first)
			}
			mine := content(v)
			c.differs = mine != "" && c.content != "" && mine != c.content
		}
		if by == nil && len(c.hosts) > 1 && (!compare || c.differs) {
			contested, by = key, c
		}
	}
	if by == nil {
		return contested, nil
	}
	return contested, &claimants{hosts: slices.Clone(by.hosts), first: by.first}
}

// content stands for what a copy or a template would write, or is "" if that cannot be known.
func content(v Visit) string {
	if v.Content != nil {
		rendered, err := v.Content()
		if err != nil {
			return ""
		}
		return "text:" + rendered
	}
	if given, ok := v.Args.Get("content"); ok {
		return "text:" + templating.Str(given)
	}
	return "file:" + text(v.Args, "src")
}

// place is a path as one machine sees it. A relative one depends on the account.
func place(v Visit, path string) string {
	if path == "" || strings.HasPrefix(path, "/") || v.Route.Endpoint.Local {
		return path
	}
	return path + "\x00" + v.Route.User.Value + "\x00" + v.Route.Endpoint.Become.User
}

// shown gives the path of a place for a message, unless the task hides its arguments.
func shown(t *Task, what string) string {
	if t.Node.MayHide() {
		return "one file"
	}
	path, _, _ := strings.Cut(what, "\x00")
	return emit.Cut(path, 80)
}

func (w *Watcher) sharedFile(t *Task, visits []Visit) (string, []string) {
	module := t.Node.Module.Name
	if !t.AtOnce || !t.Traits.Has(spec.EditsFile) {
		return "", nil
	}
	file, c := w.addClaims(claim{kind: SharedFile, node: t.Node, row: t.Row}, visits, func(v Visit) string {
		path := text(v.Known, "path", "dest", "destfile", "cron_file")
		switch {
		case path != "" || v.Args == nil:
		case module == "authorized_key":
			path = "~" + text(v.Args, "user") + "/.ssh/authorized_keys"
		case module == "known_hosts":
			path = "~/.ssh/known_hosts"
		case module == "cron":
			path = strings.TrimSpace("the crontab " + text(v.Args, "user"))
		default:
			path = text(v.Args, "name")
		}
		return place(v, path)
	}, false)
	if c == nil {
		return "", nil
	}
	return w.report(t, SharedFile, c.hosts, "throttle: 1",
		"%s edit %s on %s at once; playhead makes them take turns, but Ansible would lose lines.",
		event.Names(c.hosts), shown(t, file.what), machine(c.first.Route)), c.hosts
}

func (w *Watcher) overwrittenFile(t *Task, visits []Visit) (string, []string) {
	if !t.Traits.Has(spec.WritesFile) {
		return "", nil
	}
	// One batch after another may rightly replace a file, if it is written once for each.
	key := claim{kind: OverwrittenFile, node: t.Node}
	if t.Once {
		key.row = t.Row
	}
	file, c := w.addClaims(key, visits, func(v Visit) string {
		dest := text(v.Args, "dest")
		if force, ok := templating.Bool(text(v.Args, "force")); ok && !force {
			return ""
		}
		src := text(v.Args, "src")
		if strings.HasSuffix(dest, "/") {
			dest += src[strings.LastIndexByte(src, '/')+1:]
		}
		return place(v, dest)
	}, true)
	if c == nil {
		return "", nil
	}
	dest := shown(t, file.what)
	return w.report(t, OverwrittenFile, c.hosts,
		"# a file for each host:\ndest: \""+dest+".{{ inventory_hostname }}\"\n# or one template that loops over ansible_play_hosts, with:\nrun_once: true",
		"%s write different content to %s on %s, so only the last one's survives.", event.Names(c.hosts), dest, machine(c.first.Route)), c.hosts
}

// readsOnly reports whether the author has said that the task changes nothing, or waits for something.
func readsOnly(n *playbook.Node) bool {
	if s := n.Get(playbook.ChangedWhen); s != nil {
		return saysFalse(s.Value)
	}
	return n.Get(playbook.Until) != nil
}

func (w *Watcher) repeatedOnDelegate(t *Task, visits []Visit) (string, []string) {
	n := t.Node
	if !n.IsHandler && !t.Traits.Has(spec.RunsCommand) || n.Module.Hostless || readsOnly(n) || t.Once || n.Get(playbook.Throttle) != nil {
		return "", nil
	}
	_, c := w.addClaims(claim{kind: RepeatedOnDelegate, node: n, row: t.Row}, visits, func(v Visit) string {
		if v.Args == nil || v.Route.Delegate.Value == "" {
			return ""
		}
		environment, err := t.Env.Render(n.Values(playbook.Environment), v.Scope)
		if err != nil {
			return ""
		}
		return templating.Repr([]any{v.Args, environment, v.Route.User.Value, v.Route.BecomeUser.Value})
	}, false)
	if c == nil {
		return "", nil
	}
	what := "command"
	if n.IsHandler {
		what = "handler"
	}
	return w.report(t, RepeatedOnDelegate, c.hosts, "run_once: true",
		"The identical %s runs on %s once for each of %s.", what, machine(c.first.Route), event.Names(c.hosts)), c.hosts
}

func (w *Watcher) runOnceRepeats(t *Task, visits []Visit) (string, []string) {
	n := t.Node
	if !t.Once || n.Module.Hostless || t.Traits.Has(spec.GivesFacts|spec.OnlyReads) || readsOnly(n) || len(visits) == 0 {
		return "", nil
	}
	// A handler answers its own batch's changes, and a task that names the batch means to run for each.
	if !t.Free && (n.IsHandler || strings.Contains(templating.Repr([]any{n.Args, n.Vars, loopItems(n)}), "play_batch")) {
		return "", nil
	}
	host := visits[0].Host
	earlier, _ := w.ranOnceFor.LoadOrStore(n, host)
	first := earlier.(string)
	if first == host || !t.Free && isRead(n) {
		return "", nil
	}
	const fix = "when: inventory_hostname == ansible_play_hosts_all[0]"
	if t.Free {
		return w.report(t, RunOnceRepeats, []string{first, host}, fix,
			"run_once has no effect unless the strategy is linear: the task runs for %s, for %s, and for every other host.", first, host), []string{host}
	}
	return w.report(t, RunOnceRepeats, []string{first, host}, fix,
		"run_once means once in each serial batch: the task ran for %s, and runs again for %s in batch %d.", first, host, t.Batch), []string{host}
}

// isRead reports whether the play uses a task's result. run_once gives that only to its own batch, so each needs a run.
func isRead(n *playbook.Node) bool {
	register := n.Get(playbook.Register)
	if n.Module.Foreign && (strings.HasSuffix(n.Module.Name, "_facts") || strings.HasSuffix(n.Module.Name, "_info")) {
		return true
	} else if register == nil {
		return false
	}
	var around []*playbook.Node
	for outer := range n.Lineage() {
		around = append(around, outer.Tasks...)
	}
	for other := range playbook.Walk(slices.Concat(around, n.Play.Nodes())) {
		if other != n && !other.Holds() && slices.ContainsFunc(n.Registers(), func(name string) bool { return other.Mentions(name) > 0 }) {
			return true
		}
	}
	return false
}

func loopItems(n *playbook.Node) any {
	if n.Loop == nil {
		return nil
	}
	return n.Loop.Items
}
