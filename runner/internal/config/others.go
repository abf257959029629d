package config

// refused are the settings that would change what a run does, and that playhead cannot obey. Any value but the
// choices, or the usual one of a flag, stops the run before it starts.
var refused = []setting{
	{name: "FACTS_MODULES", keys: "defaults.facts_modules", variables: "ANSIBLE_FACTS_MODULES", choices: "smart setup ansible.builtin.setup ansible.legacy.setup",
		instead: "a play gathers facts with setup; call the other modules in pre_tasks"},
	{name: "PLAYBOOK_VARS_ROOT", keys: "defaults.playbook_vars_root", variables: "ANSIBLE_PLAYBOOK_VARS_ROOT", choices: "top",
		instead: "group_vars and host_vars are read beside the playbook, not beside included files"},
	{name: "VAULT_ENCRYPT_SALT", keys: "defaults.vault_encrypt_salt", variables: "ANSIBLE_VAULT_ENCRYPT_SALT",
		instead: "give the vault filter its salt as an argument"},
	{name: "constructed use_extra_vars", kind: flag, keys: "inventory_plugins.use_extra_vars", variables: "ANSIBLE_INVENTORY_USE_EXTRA_VARS",
		instead: "inventory plugins do not see -e; put those variables in an earlier source"},
	{name: "su prompt_l10n", keys: "su_become_plugin.localized_prompts", variables: "ANSIBLE_SU_PROMPT_L10N",
		instead: "su's prompt is recognised in the common languages, and no more can be added"},
	{name: "ssh private_key", variables: "ANSIBLE_PRIVATE_KEY", instead: "put the key in ssh-agent, or name its file in private_key_file"},
	{name: "ssh password_mechanism", keys: "ssh_connection.password_mechanism", variables: "ANSIBLE_SSH_PASSWORD_MECHANISM", choices: "ssh_askpass sshpass",
		instead: "to forbid passwords, add -o PasswordAuthentication=no -o KbdInteractiveAuthentication=no to ssh_args"},
}

// cosmetic are the settings that would only change what is printed. They have no effect, and get a notice.
var cosmetic = []setting{
	{name: "DISPLAY_ARGS_TO_STDOUT", kind: flag, keys: "defaults.display_args_to_stdout", variables: "ANSIBLE_DISPLAY_ARGS_TO_STDOUT",
		instead: "headers show no arguments"},
	{name: "default check_mode_markers", kind: flag, keys: "defaults.check_mode_markers", variables: "ANSIBLE_CHECK_MODE_MARKERS",
		instead: "headers are not marked"},
	{name: "default show_per_host_start", kind: flag, keys: "defaults.show_per_host_start", variables: "ANSIBLE_SHOW_PER_HOST_START",
		instead: "the grid shows which hosts have started"},
	{name: "MAX_FILE_SIZE_FOR_DIFF", keys: "defaults.max_diff_size", variables: "ANSIBLE_MAX_DIFF_SIZE", choices: "104448",
		instead: "files of more than 104,448 bytes get no diff"},
}
