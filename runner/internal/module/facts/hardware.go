package facts

import (
	"cmp"
	"maps"
	"runtime"
	"slices"
	"strings"

	"playhead/runner/internal/module/host"
)

func hardware(m machine) host.Fields {
	uptime, _, _ := strings.Cut(m.read("/proc/uptime"), ".")
	facts := host.Fields{"uptime_seconds": number(uptime), "lvm": volumes(m), "mounts": mounts(m)}
	for _, part := range []func(machine) host.Fields{processors, memory, firmware, devices} {
		maps.Copy(facts, part(m))
	}
	return facts
}

func processors(m machine) host.Fields {
	facts := host.Fields{"processor_nproc": runtime.NumCPU()}
	described := []string{}
	coresOf := map[string]int{} // for each socket
	var socket string
	var count, siblings int
	for line := range strings.Lines(m.read("/proc/cpuinfo")) {
		key, value, _ := strings.Cut(line, ":")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		switch key {
		case "processor":
			count++
			described = append(described, value)
		case "model name", "Processor", "vendor_id", "cpu", "Vendor":
			described = append(described, value)
		case "flags":
			facts["flags"] = strings.Fields(value)
		case "physical id":
			socket = value
			coresOf[socket] = max(coresOf[socket], 1)
		case "cpu cores":
			coresOf[socket] = max(number(value), 1)
		case "siblings":
			siblings = number(value)
		}
	}
	count = cmp.Or(count, runtime.NumCPU())
	cores := max(coresOf[socket], 1)
	maps.Copy(facts, host.Fields{
		"processor": described, "processor_count": cmp.Or(len(coresOf), count), "processor_cores": cores,
		"processor_threads_per_core": max(siblings/cores, 1), "processor_vcpus": count,
	})
	return facts
}

func memory(m machine) host.Fields {
	mb := map[string]int{}
	for _, words := range host.Rows(m.read("/proc/meminfo"), 2) {
		mb[strings.TrimSuffix(words[0], ":")] = number(words[1]) / 1024
	}
	if len(mb) == 0 {
		return nil
	}
	total, free, swap, swapFree := mb["MemTotal"], mb["MemFree"], mb["SwapTotal"], mb["SwapFree"]
	available := free + mb["Cached"] + mb["Buffers"]
	return host.Fields{
		"memtotal_mb": total, "memfree_mb": free, "swaptotal_mb": swap, "swapfree_mb": swapFree,
		"memory_mb": host.Fields{
			"real":    host.Fields{"total": total, "free": free, "used": total - free},
			"nocache": host.Fields{"free": available, "used": total - available},
			"swap":    host.Fields{"total": swap, "free": swapFree, "used": swap - swapFree, "cached": mb["SwapCached"]},
		},
	}
}

const dmi = "/sys/devices/virtual/dmi/id/"

// chassisTypes is SMBIOS's list, in order from 1.
const chassisTypes = "Other,Unknown,Desktop,Low Profile Desktop,Pizza Box,Mini Tower,Tower,Portable,Laptop,Notebook,Hand Held," +
	"Docking Station,All In One,Sub Notebook,Space-saving,Lunch Box,Main Server Chassis,Expansion Chassis,Sub Chassis," +
	"Bus Expansion Chassis,Peripheral Chassis,RAID Chassis,Rack Mount Chassis,Sealed-case PC,Multi-system,CompactPCI,AdvancedTCA," +
	"Blade,Blade Enclosure,Tablet,Convertible,Detachable,IoT Gateway,Embedded PC,Mini PC,Stick PC"

func firmware(m machine) host.Fields {
	facts := host.Fields{"system_vendor": cmp.Or(m.read(dmi+"sys_vendor"), "NA"), "form_factor": "NA"}
	for name := range strings.FieldsSeq(`bios_date bios_vendor bios_version board_asset_tag board_name board_serial board_vendor board_version
		chassis_asset_tag chassis_serial chassis_vendor chassis_version product_name product_serial product_uuid product_version`) {
		facts[name] = cmp.Or(m.read(dmi+name), "NA")
	}
	if kinds, n := strings.Split(chassisTypes, ","), number(m.read(dmi+"chassis_type")); n >= 1 && n <= len(kinds) {
		facts["form_factor"] = kinds[n-1]
	}
	return facts
}

// hypervisors gives the guest's type for the start of its firmware's product or vendor, in order of trust.
var hypervisors = [][3]string{
	{"product_name", "VMware", "VMware"}, {"product_name", "OpenStack", "openstack"}, {"sys_vendor", "oVirt", "oVirt"},
	{"product_name", "RHEV Hypervisor", "RHEV"}, {"product_name", "KVM", "kvm"}, {"product_name", "Bochs", "kvm"}, {"product_name", "AHV", "kvm"},
	{"bios_vendor", "Xen", "xen"}, {"bios_vendor", "innotek GmbH", "virtualbox"}, {"bios_vendor", "Amazon EC2", "kvm"},
	{"sys_vendor", "QEMU", "kvm"}, {"sys_vendor", "Amazon EC2", "kvm"}, {"sys_vendor", "DigitalOcean", "kvm"}, {"sys_vendor", "Google", "kvm"},
	{"sys_vendor", "Hetzner", "kvm"}, {"sys_vendor", "Scaleway", "kvm"}, {"sys_vendor", "Nutanix", "kvm"}, {"sys_vendor", "KubeVirt", "KubeVirt"},
	{"sys_vendor", "Microsoft Corporation", "VirtualPC"}, {"sys_vendor", "Parallels", "parallels"},
}

func virtual(m machine) host.Fields {
	guest, hosting := []string{}, []string{}
	if container := containerKind(m); container != "" {
		guest = append(guest, container, "container")
	}
	for _, sign := range hypervisors {
		if strings.HasPrefix(m.read(dmi+sign[0]), sign[1]) {
			guest = append(guest, sign[2])
			break
		}
	}
	if strings.Contains(m.read("/proc/xen/capabilities"), "control_d") {
		hosting = append(hosting, "xen")
	} else if m.has("/proc/xen") {
		guest = append(guest, "xen")
	}
	modules := "\n" + m.read("/proc/modules")
	if strings.Contains(modules, "\nkvm ") || m.has("/dev/kvm") {
		hosting = append(hosting, "kvm")
	}
	if strings.Contains(modules, "\nvboxdrv ") {
		hosting = append(hosting, "virtualbox")
	}
	kind, role := "NA", "NA"
	if len(guest) > 0 {
		kind, role = guest[0], "guest"
	} else if len(hosting) > 0 {
		kind, role = hosting[0], "host"
	}
	slices.Sort(guest)
	return host.Fields{
		"virtualization_type": kind, "virtualization_role": role,
		"virtualization_tech_guest": slices.Compact(guest), "virtualization_tech_host": hosting,
	}
}

func containerKind(m machine) string {
	cgroups := m.read("/proc/1/cgroup")
	declared := cmp.Or(submatch("(?:^|\x00)container=([^\x00]+)", m.read("/proc/1/environ")), m.read("/run/systemd/container"))
	switch {
	case strings.Contains(cgroups, "/docker/") || strings.Contains(cgroups, "/docker-"):
		return "docker"
	case strings.Contains(cgroups, "/lxc/") || strings.HasPrefix(declared, "lxc"):
		return "lxc"
	case strings.Contains(cgroups, "/system.slice/containerd.service"):
		return "containerd"
	case declared == "podman" || declared == "docker":
		return declared
	case declared != "":
		return "container"
	case m.has("/proc/vz") && !m.has("/proc/bc"):
		return "openvz"
	case m.has("/.dockerenv") || m.has("/.dockerinit"):
		return "docker"
	}
	return ""
}
