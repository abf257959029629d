package facts

import (
	"os"
	"strings"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
)

// volumes describes LVM, which only root may ask.
func volumes(m machine) any {
	if os.Geteuid() != 0 || m.Find("vgs") == "" {
		return "N/A"
	}
	groups, logical, physical := host.Fields{}, host.Fields{}, host.Fields{}
	members := map[string]host.Fields{}
	for _, row := range m.lvmRows("vgs", 7) {
		name := row[0]
		members[name] = host.Fields{}
		groups[name] = host.Fields{"num_pvs": row[1], "num_lvs": row[2], "size_g": row[5], "free_g": row[6], "lvs": members[name]}
	}
	for _, row := range m.lvmRows("lvs", 4) {
		name, group, size := row[0], row[1], row[3]
		logical[name] = host.Fields{"vg": group, "size_g": size}
		if members[group] != nil {
			members[group][name] = host.Fields{"size_g": size}
		}
	}
	for _, row := range m.lvmRows("pvs", 6) {
		physical[m.mappedName(row[0])] = host.Fields{"vg": row[1], "size_g": row[4], "free_g": row[5]}
	}
	return host.Fields{"vgs": groups, "lvs": logical, "pvs": physical}
}

func (m machine) lvmRows(tool string, width int) (rows [][]string) {
	for _, line := range host.Lines(m.Ask(tool, "--noheadings", "--nosuffix", "--units", "g", "--separator", ",")) {
		if row := strings.Split(strings.TrimSpace(line), ","); len(row) >= width {
			rows = append(rows, row)
		}
	}
	return rows
}

// mappedName turns /dev/dm-N into its name under /dev/mapper.
func (m machine) mappedName(device string) string {
	if !strings.HasPrefix(device, "/dev/dm-") {
		return device
	}
	name := m.Ask("dmsetup", "info", "-C", "--noheadings", "-o", "name", device)
	if name == "" {
		return device
	}
	return "/dev/mapper/" + name
}

// cardFeatures gives what ethtool says of an interface.
func cardFeatures(m machine, device string) host.Fields {
	facts := host.Fields{}
	if listing := m.Ask("ethtool", "-k", device); listing != "" {
		features := host.Fields{}
		for _, line := range host.Lines(listing) {
			if name, value, ok := strings.Cut(line, ": "); ok {
				features[strings.ReplaceAll(strings.TrimSpace(name), "-", "_")] = strings.TrimSpace(value)
			}
		}
		facts["features"] = features
	}
	if listing := m.Ask("ethtool", "-T", device); listing != "" {
		facts["timestamping"] = constants(listing, "SOF_TIMESTAMPING_")
		facts["hw_timestamp_filters"] = constants(listing, "HWTSTAMP_FILTER_")
		_, rest, _ := strings.Cut(listing, "PTP Hardware Clock: ")
		if clock, _, _ := strings.Cut(rest, "\n"); clock != "" && clock != "none" {
			facts["phc_index"] = number(clock)
		}
	}
	return facts
}

// constants finds each "(PREFIXNAME)" in a text, and gives the names in lower case.
func constants(text, prefix string) []string {
	names := []string{}
	for _, rest := range strings.Split(text, prefix)[1:] {
		name, _, _ := strings.Cut(rest, ")")
		names = append(names, strings.ToLower(name))
	}
	return names
}

func systemd(m machine) host.Fields {
	if !m.has("/run/systemd/system") {
		return nil
	}
	title, features, _ := strings.Cut(m.Ask("systemctl", "--version"), "\n")
	words := strings.Fields(title)
	if len(words) < 2 {
		return nil
	}
	features, _, _ = strings.Cut(features, "\n")
	return host.Fields{"systemd": host.Fields{"version": number(words[1]), "features": features}}
}

func facter(m machine) host.Fields {
	program := "facter"
	if m.Find(program) == "" {
		program = m.System("/opt/puppetlabs/bin/facter")
	}
	text := m.Ask(program, "--puppet", "--json")
	if text == "" { // facter may be there without Puppet
		text = m.Ask(program, "--json")
	}
	return objectIn(text)
}

func ohai(m machine) host.Fields { return objectIn(m.Ask("ohai")) }

// objectIn is empty unless the text is a JSON object.
func objectIn(text string) host.Fields {
	value, _ := spec.ParseJSON([]byte(text))
	object, _ := value.(spec.Dict)
	facts := host.Fields{}
	for _, entry := range object {
		facts[entry.Key] = entry.Value
	}
	return facts
}
