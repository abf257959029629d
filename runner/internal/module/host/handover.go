package host

import (
	"errors"
	"strings"
)

// HandOverKey is in a result that asks the controller to run one of Ansible's modules instead. msg may say why.
const HandOverKey = "_playhead_hand_over"

// handedOver gives the full name of each module that a native one may hand a task to. A host can name no other.
var handedOver = func() map[string]string {
	names := map[string]string{}
	for collection, modules := range map[string]string{
		"ansible.builtin":   "apt apt_key apt_repository deb822_repository dnf dnf5 get_url git group hostname package_facts rpm_key service service_facts sysvinit unarchive uri user",
		"ansible.posix":     "authorized_key",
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

type handOver struct {
	module string
	reason error // nil if the module's documentation says when
}

func (h handOver) Error() string { return "this task is for Ansible's " + h.module }

// HandOver ends a call that needs a tool which playhead does not drive. The call must have changed nothing.
func HandOver(module string) error { return handOver{module: module} }

// HandOverBecause gives the running module's task to Ansible's module of that name, for a reason that
// is shown if Ansible cannot take it either. It returns the reason itself if the call has changed something.
func (c *Call) HandOverBecause(reason error) error {
	if c.Changed || AnsibleModule(c.module) == "" {
		return reason
	}
	return handOver{c.module, reason}
}

// IsHandOver reports whether an error ends the call by handing its task over.
func IsHandOver(err error) bool {
	_, ok := errors.AsType[handOver](err)
	return ok
}

func (h handOver) fields() Fields {
	if h.reason == nil {
		return Fields{HandOverKey: h.module}
	}
	return Fields{HandOverKey: h.module, "msg": h.reason.Error()}
}
