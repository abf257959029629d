package facts

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"playhead/runner/internal/module/host"
)

// diskLinks maps each block device to its names in one directory of /dev/disk.
func (m machine) diskLinks(kind string) map[string][]string {
	links := map[string][]string{}
	for _, name := range m.list("/dev/disk/by-" + kind) {
		if target, err := os.Readlink(m.System("/dev/disk/by-" + kind + "/" + name)); err == nil {
			links[filepath.Base(target)] = append(links[filepath.Base(target)], name)
		}
	}
	return links
}

var unescapeMount = strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`).Replace

func mounts(m machine) []host.Fields {
	uuids := m.diskLinks("uuid")
	found := []host.Fields{}
	var sizes []chan host.Fields
	for _, words := range host.Rows(m.read("/proc/mounts"), 6) {
		if words[2] == "none" || words[0][0] != '/' && words[0][0] != '\\' && !strings.Contains(words[0], ":/") {
			continue
		}
		device, point := unescapeMount(words[0]), unescapeMount(words[1])
		mount := host.Fields{
			"device": device, "mount": point, "fstype": words[2], "options": words[3],
			"dump": number(words[4]), "passno": number(words[5]), "uuid": "N/A",
		}
		if names := uuids[filepath.Base(host.RealPath(m.System(device)))]; len(names) > 0 {
			mount["uuid"] = names[0]
		}
		// A dead NFS server would block the question for ever.
		size := make(chan host.Fields, 1)
		go func() { size <- mountSize(m.System(point)) }()
		found, sizes = append(found, mount), append(sizes, size)
	}
	ctx, cancel := context.WithTimeout(m.Context, m.timeout())
	defer cancel()
	for i, size := range sizes {
		select {
		case fields := <-size:
			maps.Copy(found[i], fields)
		case <-ctx.Done():
			if len(size) > 0 {
				maps.Copy(found[i], <-size)
			} else {
				found[i]["note"] = "its size was not read within gather_timeout"
			}
		}
	}
	return found
}

func mountSize(point string) host.Fields {
	var st unix.Statfs_t
	if unix.Statfs(point, &st) != nil {
		return nil
	}
	block := uint64(st.Bsize)
	return host.Fields{
		"size_total": block * st.Blocks, "size_available": block * st.Bavail,
		"block_size": block, "block_total": st.Blocks, "block_available": st.Bavail, "block_used": st.Blocks - st.Bavail,
		"inode_total": st.Files, "inode_available": st.Ffree, "inode_used": st.Files - st.Ffree,
	}
}

func devices(m machine) host.Fields {
	links := map[string]map[string][]string{"ids": m.diskLinks("id"), "uuids": m.diskLinks("uuid"), "labels": m.diskLinks("label"), "masters": {}}
	names := m.list("/sys/block")
	for _, name := range names {
		for _, part := range m.list("/sys/block/" + name + "/slaves") {
			links["masters"][part] = append(links["masters"][part], name)
		}
	}
	// common returns what disks and partitions share. sysfs counts in 512 bytes whatever the sector's size.
	common := func(name, dir string, sectorSize int) host.Fields {
		own, holders := host.Fields{}, []string{}
		for kind, table := range links {
			own[kind] = host.List(table[name])
		}
		for _, holder := range m.list(dir + "/holders") {
			holders = append(holders, cmp.Or(m.read("/sys/block/"+holder+"/dm/name"), holder))
		}
		bytes := number(m.read(dir+"/size")) * 512
		return host.Fields{"links": own, "holders": holders, "sectors": bytes / sectorSize, "size": humanSize(bytes)}
	}
	disks := host.Fields{}
	for _, name := range names {
		dir := "/sys/block/" + name
		sectorSize := cmp.Or(number(m.read(dir+"/queue/logical_block_size")), 512)
		partitions := host.Fields{}
		for _, child := range m.list(dir) {
			if strings.HasPrefix(child, name) {
				part := common(child, dir+"/"+child, sectorSize)
				part["start"], part["sectorsize"], part["uuid"] = m.read(dir+"/"+child+"/start"), sectorSize, nil
				if uuids := links["uuids"][child]; len(uuids) > 0 {
					part["uuid"] = uuids[0]
				}
				partitions[child] = part
			}
		}
		disk := common(name, dir, sectorSize)
		disk["partitions"], disk["sectorsize"] = partitions, fmt.Sprint(sectorSize)
		maps.Copy(disk, diskDetails(m, dir))
		disks[name] = disk
	}
	return host.Fields{"devices": disks, "device_links": links}
}

func diskDetails(m machine, dir string) host.Fields {
	_, scheduler, _ := strings.Cut(m.read(dir+"/queue/scheduler"), "[")
	scheduler, _, _ = strings.Cut(scheduler, "]")
	details := host.Fields{"host": "", "virtual": 1, "scheduler_mode": scheduler}
	for fact, file := range map[string]string{
		"vendor": "device/vendor", "model": "device/model", "sas_address": "device/sas_address", "sas_device_handle": "device/sas_device_handle",
		"removable": "removable", "rotational": "queue/rotational", "support_discard": "queue/discard_granularity",
	} {
		details[fact] = host.OrNull(m.read(dir + "/" + file))
	}
	if serial := cmp.Or(m.read(dir+"/device/serial"), m.read(dir+"/serial")); serial != "" {
		details["serial"] = serial
	}
	return details
}

func humanSize(bytes int) string {
	size, units := float64(bytes), []string{"Bytes", "KB", "MB", "GB", "TB", "PB", "EB"}
	for size >= 1024 {
		size, units = size/1024, units[1:]
	}
	return fmt.Sprintf("%.2f %s", size, units[0])
}
