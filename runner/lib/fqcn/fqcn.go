// Package fqcn handles Ansible's fully qualified collection names, such as ansible.builtin.copy.
package fqcn

import "strings"

// Base removes any collection from a name.
func Base(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }

// Short removes the collection from the name of one of Ansible's own plugins. Any other name is returned as it is.
func Short(name string) string {
	if short, ok := strings.CutPrefix(name, "ansible.builtin."); ok {
		return short
	}
	return strings.TrimPrefix(name, "ansible.legacy.")
}
