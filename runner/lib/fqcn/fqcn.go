// Package fqcn handles Ansible's fully qualified collection names, such as ansible.builtin.copy.
package fqcn

import "strings"

// Short removes the collection from the name of one of Ansible's own plugins. Any other name is returned as it is.
func Short(name string) string {
	if short, ok := strings.CutPrefix(name, "ansible.builtin."); ok {
		return short
	}
	return strings.TrimPrefix(name, "ansible.legacy.")
}
