package schedule

// perHostMeta are the meta actions that ask each host's condition. The others ask the first host's.
var perHostMeta = []string{"noop", "flush_handlers", "end_host", "end_role", "reset_connection"}

// meta does a meta task's work for the jobs that were not skipped.
func (t *task) meta(jobs []*job) {
	var hosts []*host
	for _, j := range jobs {
		if j.total.skipped || j.total.trouble() {
			continue
		}
		hosts = append(hosts, j.host)
		switch t.node.MetaAction() {
		case "end_host":
			j.host.gone = true
			t.remove(j.host, true)
		case "end_role":
			j.host.leaving = t.node.Role
		case "reset_connection":
			if rt := j.turn.route; rt.Connect() == nil {
				t.Pool.Link(rt.Endpoint).Reset()
			}
		}
	}
	if hosts == nil {
		return
	}
	switch t.node.MetaAction() {
	case "flush_handlers":
		t.flush(t.step.flush, hosts)
	case "end_play":
		t.endsPlay.Store(true)
		t.ended.Store(true)
	case "end_batch":
		t.ended.Store(true)
	case "clear_facts":
		for _, h := range t.batch.hosts {
			h.vars.ClearFacts()
		}
	case "clear_host_errors":
		for _, h := range t.batch.hosts {
			h.forgiven.Store(h.removed.Load())
		}
	case "refresh_inventory":
		t.refreshInventory()
	}
}

func (t *task) refreshInventory() {
	inv, err := t.LoadInventory()
	if err == nil {
		err = inv.AddVarsDir(t.written.Dir)
	}
	if err != nil {
		t.abort(err, t.node, ExitError)
		return
	}
	t.Run.mu.Lock()
	defer t.Run.mu.Unlock()
	for _, join := range t.joins {
		join(inv)
	}
	t.Store.SetInventory(inv)
}
