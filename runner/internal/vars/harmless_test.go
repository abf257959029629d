package vars

import (
	"strings"
	"testing"

	"playhead/templating"
)

func TestAFactCannotSteerAPlugin(t *testing.T) {
	for harmless, names := range map[bool]string{
		false: "winrm_host netconf_proxy_command network_os dzdo_exe pbrun_user docker_extra_args httpapi_use_proxy delegated_vars",
		true:  "hostname user_id net_hostname network_resources docker0 docker_gwbridge virtualization_tech_guest virtualization_tech_host db_user",
	} {
		for _, name := range strings.Fields(names) {
			if kept := Harmless(templating.DictOf("ansible_"+name, "x")).Len() == 1; kept != harmless {
				t.Errorf("ansible_%s: kept %v", name, kept)
			}
		}
	}
}
