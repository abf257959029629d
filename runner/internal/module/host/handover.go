package host

import (
	"errors"
	"strings"
)

// HandOverKey is the only field of a result that asks the controller to run one of Ansible's modules instead.
const HandOverKey = "_playhead_hand_over"

// handedOver gives the full name of each module that a native one may hand a task to. A host can name no other.
var handedOver = func() map[string]string {
	names := map[string]string{}
	for collection, modules := range map[string]string{
		"ansible.builtin":   "apt_repository dnf dnf5 git group hostname package_facts service service_facts sysvinit user",
		"community.general": "apk homebrew opkg pacman portage xbps zypper openwrt_init runit svc launchd",
	} {
		for name := range strings.FieldsSeq(modules) {
			names[name] = collection + "." + name
		}
	}
	return names
}()

// AnsibleModule returns the full name for a short one, or "" if tasks are never handed to that module.
func AnsibleModule(short string) string { return handedOver[short] }

type handOver string

func (h handOver) Error() string { return "this task is for Ansible's " + string(h) }

// HandOver ends a call that needs a tool which playhead does not drive. The call must have changed nothing.
func HandOver(module string) error { return handOver(module) }

func handedTo(err error) (string, bool) {
	module, ok := errors.AsType[handOver](err)
	return string(module), ok
}
