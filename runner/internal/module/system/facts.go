package system

import (
	"path/filepath"
	"slices"
	"strings"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
)

type services map[string]map[string]string

func (s services) add(name, source string, running bool) map[string]string {
	s[name] = map[string]string{"name": name, "source": source, "state": host.Either(running, "running", "stopped")}
	return s[name]
}

var serviceFacts = host.Define(spec.Spec{
	Name: "service_facts", Summary: "List the services as the fact services.", CheckMode: true,
	Note:   "With OpenRC, or init scripts under chkconfig, the task is handed to Ansible's module.",
	Traits: spec.GivesFacts | spec.OnlyReads,
}, func(c *host.Call, _ *struct{}) error {
	scripts, _ := filepath.Glob(c.System("/etc/init.d") + "/*")
	scripts = slices.DeleteFunc(scripts, func(path string) bool { return slices.Contains([]string{"README", "functions"}, filepath.Base(path)) })
	if c.Find("rc-status") != "" || c.Find("chkconfig") != "" && len(scripts) > 0 {
		return host.HandOver("service_facts")
	}
	found := services{}
	for _, w := range rows(c, 4, "service", "--status-all") {
		if len(w) == 4 && w[0] == "[" {
			found.add(w[3], "sysv", w[1] == "+")
		}
	}
	if host.IsDir(c.System("/run/systemd/system")) {
		found.fromSystemd(c)
	}
	if len(found) == 0 {
		return c.Skip("no service was found, perhaps for lack of privileges")
	}
	c.Set("ansible_facts", host.Fields{"services": found})
	return nil
})

// rows is host.Rows for what a tool prints. These tools fail if any service does.
func rows(c *host.Call, atLeast int, args ...string) [][]string {
	out, _ := c.Try(args...)
	return host.Rows(out.Stdout, atLeast)
}

func (s services) fromSystemd(c *host.Call) {
	for _, w := range rows(c, 4, "systemctl", "list-units", "--no-pager", "--no-legend", "--plain", "--type=service", "--all") {
		unit := s.add(w[0], "systemd", w[3] == "running")
		unit["status"] = w[2]
		if w[1] == "not-found" || w[1] == "masked" {
			unit["status"] = w[1]
		}
	}
	for _, w := range rows(c, 2, "systemctl", "list-unit-files", "--no-pager", "--no-legend", "--type=service", "--all") {
		if s[w[0]] == nil {
			s.add(w[0], "systemd", false)["state"] = host.Either(strings.Contains(w[0], "@."), "unknown", "inactive")
		}
		if !slices.Contains([]string{"not-found", "masked", "failed"}, s[w[0]]["status"]) {
			s[w[0]]["status"] = w[1]
		}
	}
}
