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

// idle are the settings that have nothing to act on, by the reason. A name that ends in * stands for a family.
var idle = []struct{ reason, names string }{
	{"they belong to Ansible's other commands",
		"GALAXY_*, EDITOR, PAGER, INVENTORY_EXPORT, " +
			"DEFAULT_VAULT_ENCRYPT_IDENTITY, COVERAGE_*, DOCSITE_ROOT_URL"},
	{"ansible-core 2.20 itself no longer acts on them",
		"DEFAULT_SU, DEFAULT_JINJA2_NATIVE, DEFAULT_UNDEFINED_VAR_BEHAVIOR, DEFAULT_ALLOW_UNSAFE_LOOKUPS, DEFAULT_NULL_REPRESENTATION, STRING_TYPE_FILTERS"},
	{"they tune Ansible's own workers and its ways of carrying a module, for which playhead has one connection and an agent",
		"_*, WORKER_*, DEFAULT_INTERNAL_POLL_INTERVAL, ANSIBLE_PIPELINING, DEFAULT_MODULE_COMPRESSION, DEFAULT_KEEP_REMOTE_FILES, " +
			"PYTHON_MODULE_RLIMIT_NOFILE, USE_PERSISTENT_CONNECTIONS, PERSISTENT_*, ANSIBLE_CONNECTION_PATH, " +
			"SSH_AGENT_EXECUTABLE, SSH_AGENT_KEY_LIFETIME, local *, ssh pipelining, ssh control_path*, ssh scp_*, ssh sftp_*, ssh ssh_transfer_method, " +
			"ssh use_tty, ssh sshpass_prompt, ssh private_key_passphrase, sh admin_users, sh common_remote_group, sh system_tmpdirs, sh world_readable_temp"},
	{"they choose Ansible's wording, colours and tracing",
		"COLOR_*, ANSIBLE_COW_*, ANSIBLE_NOCOWS, ANSIBLE_FORCE_COLOR, ANSIBLE_NOCOLOR, ACTION_WARNINGS, DEPRECATION_WARNINGS, DEVEL_WARNING, " +
			"SYSTEM_WARNINGS, AGNOSTIC_BECOME_PROMPT, DEFAULT_DEBUG, DISPLAY_TRACEBACK, VERBOSE_TO_STDERR, DEFAULT_LOG_FILTER, LOG_VERBOSITY, " +
			"ssh verbosity, default pretty_results, default result_indentation, default show_task_path_on_failure"},
}

// passed are the settings of plugins that run in the operator's Ansible, which reads the same configuration and
// obeys them itself.
const passed = "COLLECTIONS_ON_ANSIBLE_VERSION_MISMATCH, DEFAULT_MODULE_UTILS_PATH, DOC_FRAGMENT_PLUGIN_PATH, DEFAULT_INVENTORY_PLUGIN_PATH, " +
	"DEFAULT_LOCAL_TMP, DEFAULT_LIBVIRT_LXC_NOSECLABEL, OLD_PLUGIN_CACHE_CLEARING, VALIDATE_ACTION_GROUP_METADATA, RUN_VARS_PLUGINS, " +
	"NETWORK_GROUP_MODULES, NETCONF_SSH_CONFIG, DEFAULT_CLICONF_PLUGIN_PATH, DEFAULT_HTTPAPI_PLUGIN_PATH, DEFAULT_NETCONF_PLUGIN_PATH, " +
	"DEFAULT_TERMINAL_PLUGIN_PATH, WIN_ASYNC_STARTUP_TIMEOUT"
