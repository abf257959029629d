package config

// Name is a setting's name, as ansible-config gives it where it has one.
type Name string

// The settings that playhead honours.
const (
	Home               Name = "ANSIBLE_HOME"
	Inventory          Name = "DEFAULT_HOST_LIST"
	RolesPath          Name = "DEFAULT_ROLES_PATH"
	CollectionsPath    Name = "COLLECTIONS_PATHS"
	Library            Name = "DEFAULT_MODULE_PATH"
	ActionPlugins      Name = "DEFAULT_ACTION_PLUGIN_PATH"
	Python             Name = "INTERPRETER_PYTHON"
	AnsibleModules     Name = "PLAYHEAD_ANSIBLE_MODULES"
	Forks              Name = "DEFAULT_FORKS"
	Strategy           Name = "DEFAULT_STRATEGY"
	Gathering          Name = "DEFAULT_GATHERING"
	HashBehaviour      Name = "DEFAULT_HASH_BEHAVIOUR"
	InjectFacts        Name = "INJECT_FACTS_AS_VARS"
	PrivateRoleVars    Name = "DEFAULT_PRIVATE_ROLE_VARS"
	ForceHandlers      Name = "DEFAULT_FORCE_HANDLERS"
	MissingHandler     Name = "ERROR_ON_MISSING_HANDLER"
	AnyErrorsFatal     Name = "ANY_ERRORS_FATAL"
	NoLog              Name = "DEFAULT_NO_LOG"
	TaskTimeout        Name = "TASK_TIMEOUT"
	PollInterval       Name = "DEFAULT_POLL_INTERVAL"
	TaskDebugger       Name = "ENABLE_TASK_DEBUGGER"
	Managed            Name = "DEFAULT_MANAGED_STR"
	RunTags            Name = "TAGS_RUN"
	SkipTags           Name = "TAGS_SKIP"
	Diff               Name = "DIFF_ALWAYS"
	DiffContext        Name = "DIFF_CONTEXT"
	Verbosity          Name = "DEFAULT_VERBOSITY"
	ShowSkipped        Name = "DISPLAY_SKIPPED_HOSTS"
	ShowOK             Name = "DISPLAY_OK_HOSTS"
	ShowStats          Name = "SHOW_CUSTOM_STATS"
	PatternMismatch    Name = "HOST_PATTERN_MISMATCH"
	UnparsedFails      Name = "INVENTORY_UNPARSED_IS_FAILED"
	RetryFiles         Name = "RETRY_FILES_ENABLED"
	RetryFilesPath     Name = "RETRY_FILES_SAVE_PATH"
	FactCache          Name = "CACHE_PLUGIN"
	FactCachePath      Name = "CACHE_PLUGIN_CONNECTION"
	FactCacheTimeout   Name = "CACHE_PLUGIN_TIMEOUT"
	Connection         Name = "DEFAULT_TRANSPORT"
	RemoteUser         Name = "DEFAULT_REMOTE_USER"
	RemotePort         Name = "DEFAULT_REMOTE_PORT"
	KeyFile            Name = "DEFAULT_PRIVATE_KEY_FILE"
	Timeout            Name = "DEFAULT_TIMEOUT"
	HostKeyChecking    Name = "HOST_KEY_CHECKING"
	SSHArgs            Name = "SSH_ARGS"
	SSHCommonArgs      Name = "SSH_COMMON_ARGS"
	SSHExtraArgs       Name = "SSH_EXTRA_ARGS"
	SSHExecutable      Name = "SSH_EXECUTABLE"
	Shell              Name = "DEFAULT_EXECUTABLE"
	AsyncDir           Name = "ASYNC_DIR"
	AskPassword        Name = "DEFAULT_ASK_PASS"
	PasswordFile       Name = "CONNECTION_PASSWORD_FILE"
	Become             Name = "DEFAULT_BECOME"
	BecomeMethod       Name = "DEFAULT_BECOME_METHOD"
	BecomeUser         Name = "DEFAULT_BECOME_USER"
	BecomeExe          Name = "DEFAULT_BECOME_EXE"
	BecomeFlags        Name = "DEFAULT_BECOME_FLAGS"
	BecomeSameUser     Name = "BECOME_ALLOW_SAME_USER"
	AskBecomePassword  Name = "DEFAULT_BECOME_ASK_PASS"
	BecomePasswordFile Name = "BECOME_PASSWORD_FILE"
	AskVaultPassword   Name = "DEFAULT_ASK_VAULT_PASS"
	VaultPasswordFile  Name = "DEFAULT_VAULT_PASSWORD_FILE"
	VaultIDs           Name = "DEFAULT_VAULT_IDENTITY_LIST"
)

type kind int

const (
	text kind = iota
	flag
	number
	list
	folders
	unsupported // it would change a run, so setting it gets a notice
)

// homeMark stands for the Home setting at the start of a default path.
const homeMark = "{{ ANSIBLE_HOME }}"

// Of several keys or variables, the last that is set wins.
type setting struct {
	name      Name
	kind      kind
	keys      string // section.key
	variables string
	otherwise string
	choices   string
	instead   string // what happens in place of an unsupported setting
}

var table = []setting{
	{name: Home, kind: text, keys: "defaults.home", variables: "ANSIBLE_HOME", otherwise: "~/.ansible"},
	{name: Inventory, kind: list, keys: "defaults.inventory", variables: "ANSIBLE_INVENTORY", otherwise: "/etc/ansible/hosts"},
	{name: RolesPath, kind: folders, keys: "defaults.roles_path", variables: "ANSIBLE_ROLES_PATH", otherwise: homeMark + "/roles:/usr/share/ansible/roles:/etc/ansible/roles"},
	{name: CollectionsPath, kind: folders, keys: "defaults.collections_paths defaults.collections_path", variables: "ANSIBLE_COLLECTIONS_PATHS ANSIBLE_COLLECTIONS_PATH", otherwise: homeMark + "/collections:/usr/share/ansible/collections"},
	{name: Library, kind: folders, keys: "defaults.library", variables: "ANSIBLE_LIBRARY", otherwise: homeMark + "/plugins/modules:/usr/share/ansible/plugins/modules"},
	{name: ActionPlugins, kind: folders, keys: "defaults.action_plugins", variables: "ANSIBLE_ACTION_PLUGINS", otherwise: homeMark + "/plugins/action:/usr/share/ansible/plugins/action"},
	{name: Python, kind: text, keys: "defaults.interpreter_python", variables: "ANSIBLE_PYTHON_INTERPRETER", otherwise: "auto"},
	{name: AnsibleModules, kind: list, keys: "playhead.ansible_modules", variables: "PLAYHEAD_ANSIBLE_MODULES"},
	{name: Forks, kind: number, keys: "defaults.forks", variables: "ANSIBLE_FORKS", otherwise: "50"},
	{name: Strategy, kind: text, keys: "defaults.strategy", variables: "ANSIBLE_STRATEGY", otherwise: "linear"},
	{name: Gathering, kind: text, keys: "defaults.gathering", variables: "ANSIBLE_GATHERING", otherwise: "implicit", choices: "implicit explicit smart"},
	{name: HashBehaviour, kind: text, keys: "defaults.hash_behaviour", variables: "ANSIBLE_HASH_BEHAVIOUR", otherwise: "replace", choices: "replace merge"},
	{name: InjectFacts, kind: flag, keys: "defaults.inject_facts_as_vars", variables: "ANSIBLE_INJECT_FACT_VARS", otherwise: "true"},
	{name: PrivateRoleVars, kind: flag, keys: "defaults.private_role_vars", variables: "ANSIBLE_PRIVATE_ROLE_VARS"},
	{name: ForceHandlers, kind: flag, keys: "defaults.force_handlers", variables: "ANSIBLE_FORCE_HANDLERS"},
	{name: MissingHandler, kind: flag, keys: "defaults.error_on_missing_handler", variables: "ANSIBLE_ERROR_ON_MISSING_HANDLER", otherwise: "true"},
	{name: AnyErrorsFatal, kind: flag, keys: "defaults.any_errors_fatal", variables: "ANSIBLE_ANY_ERRORS_FATAL"},
	{name: NoLog, kind: flag, keys: "defaults.no_log", variables: "ANSIBLE_NO_LOG"},
	{name: TaskTimeout, kind: number, keys: "defaults.task_timeout", variables: "ANSIBLE_TASK_TIMEOUT", otherwise: "0"},
	{name: PollInterval, kind: number, keys: "defaults.poll_interval", variables: "ANSIBLE_POLL_INTERVAL", otherwise: "15"},
	{name: TaskDebugger, kind: flag, keys: "defaults.enable_task_debugger", variables: "ANSIBLE_ENABLE_TASK_DEBUGGER"},
	{name: Managed, kind: text, keys: "defaults.ansible_managed"},
	{name: RunTags, kind: list, keys: "tags.run", variables: "ANSIBLE_RUN_TAGS"},
	{name: SkipTags, kind: list, keys: "tags.skip", variables: "ANSIBLE_SKIP_TAGS"},
	{name: Diff, kind: flag, keys: "diff.always", variables: "ANSIBLE_DIFF_ALWAYS"},
	{name: DiffContext, kind: number, keys: "diff.context", variables: "ANSIBLE_DIFF_CONTEXT", otherwise: "3"},
	{name: Verbosity, kind: number, keys: "defaults.verbosity", variables: "ANSIBLE_VERBOSITY", otherwise: "0"},
	{name: ShowSkipped, kind: flag, keys: "defaults.display_skipped_hosts", variables: "ANSIBLE_DISPLAY_SKIPPED_HOSTS", otherwise: "true"},
	{name: ShowOK, kind: flag, keys: "defaults.display_ok_hosts", variables: "ANSIBLE_DISPLAY_OK_HOSTS", otherwise: "true"},
	{name: ShowStats, kind: flag, keys: "defaults.show_custom_stats", variables: "ANSIBLE_SHOW_CUSTOM_STATS"},
	{name: PatternMismatch, kind: text, keys: "inventory.host_pattern_mismatch", variables: "ANSIBLE_HOST_PATTERN_MISMATCH", otherwise: "warning", choices: "warning error ignore"},
	{name: UnparsedFails, kind: flag, keys: "inventory.unparsed_is_failed", variables: "ANSIBLE_INVENTORY_UNPARSED_FAILED"},
	{name: RetryFiles, kind: flag, keys: "defaults.retry_files_enabled", variables: "ANSIBLE_RETRY_FILES_ENABLED"},
	{name: RetryFilesPath, kind: text, keys: "defaults.retry_files_save_path", variables: "ANSIBLE_RETRY_FILES_SAVE_PATH"},
	{name: FactCache, kind: text, keys: "defaults.fact_caching", variables: "ANSIBLE_CACHE_PLUGIN", otherwise: "memory"},
	{name: FactCachePath, kind: text, keys: "defaults.fact_caching_connection", variables: "ANSIBLE_CACHE_PLUGIN_CONNECTION"},
	{name: FactCacheTimeout, kind: number, keys: "defaults.fact_caching_timeout", variables: "ANSIBLE_CACHE_PLUGIN_TIMEOUT", otherwise: "86400"},
	{name: Connection, kind: text, keys: "defaults.transport", variables: "ANSIBLE_TRANSPORT", otherwise: "ssh"},
	{name: RemoteUser, kind: text, keys: "defaults.remote_user", variables: "ANSIBLE_REMOTE_USER"},
	{name: RemotePort, kind: number, keys: "defaults.remote_port", variables: "ANSIBLE_REMOTE_PORT"},
	{name: KeyFile, kind: text, keys: "defaults.private_key_file", variables: "ANSIBLE_PRIVATE_KEY_FILE"},
	{name: Timeout, kind: number, keys: "defaults.timeout ssh_connection.timeout", variables: "ANSIBLE_TIMEOUT ANSIBLE_SSH_TIMEOUT", otherwise: "10"},
	{name: HostKeyChecking, kind: flag, keys: "defaults.host_key_checking ssh_connection.host_key_checking", variables: "ANSIBLE_HOST_KEY_CHECKING ANSIBLE_SSH_HOST_KEY_CHECKING", otherwise: "true"},
	{name: SSHArgs, kind: text, keys: "ssh_connection.ssh_args", variables: "ANSIBLE_SSH_ARGS"},
	{name: SSHCommonArgs, kind: text, keys: "ssh_connection.ssh_common_args", variables: "ANSIBLE_SSH_COMMON_ARGS"},
	{name: SSHExtraArgs, kind: text, keys: "ssh_connection.ssh_extra_args", variables: "ANSIBLE_SSH_EXTRA_ARGS"},
	{name: SSHExecutable, kind: text, keys: "ssh_connection.ssh_executable", variables: "ANSIBLE_SSH_EXECUTABLE"},
	{name: Shell, kind: text, keys: "defaults.executable", variables: "ANSIBLE_EXECUTABLE"},
	{name: AsyncDir, kind: text, keys: "defaults.async_dir", variables: "ANSIBLE_ASYNC_DIR"},
	{name: AskPassword, kind: flag, keys: "defaults.ask_pass", variables: "ANSIBLE_ASK_PASS"},
	{name: PasswordFile, kind: text, keys: "defaults.connection_password_file", variables: "ANSIBLE_CONNECTION_PASSWORD_FILE"},
	{name: Become, kind: flag, keys: "privilege_escalation.become", variables: "ANSIBLE_BECOME"},
	{name: BecomeMethod, kind: text, keys: "privilege_escalation.become_method", variables: "ANSIBLE_BECOME_METHOD", otherwise: "sudo"},
	{name: BecomeUser, kind: text, keys: "privilege_escalation.become_user", variables: "ANSIBLE_BECOME_USER", otherwise: "root"},
	{name: BecomeExe, kind: text, keys: "privilege_escalation.become_exe", variables: "ANSIBLE_BECOME_EXE"},
	{name: BecomeFlags, kind: text, keys: "privilege_escalation.become_flags", variables: "ANSIBLE_BECOME_FLAGS"},
	{name: BecomeSameUser, kind: flag, keys: "privilege_escalation.become_allow_same_user", variables: "ANSIBLE_BECOME_ALLOW_SAME_USER"},
	{name: AskBecomePassword, kind: flag, keys: "privilege_escalation.become_ask_pass", variables: "ANSIBLE_BECOME_ASK_PASS"},
	{name: BecomePasswordFile, kind: text, keys: "defaults.become_password_file", variables: "ANSIBLE_BECOME_PASSWORD_FILE"},
	{name: AskVaultPassword, kind: flag, keys: "defaults.ask_vault_pass", variables: "ANSIBLE_ASK_VAULT_PASS"},
	{name: VaultPasswordFile, kind: text, keys: "defaults.vault_password_file", variables: "ANSIBLE_VAULT_PASSWORD_FILE"},
	{name: VaultIDs, kind: list, keys: "defaults.vault_identity_list", variables: "ANSIBLE_VAULT_IDENTITY_LIST"},

	{name: "DEFAULT_STDOUT_CALLBACK", kind: unsupported, keys: "defaults.stdout_callback", variables: "ANSIBLE_STDOUT_CALLBACK", otherwise: "default",
		instead: "callback plugins do not run; use --ui json for other formats"},
	{name: "CALLBACKS_ENABLED", kind: unsupported, keys: "defaults.callback_whitelist defaults.callbacks_enabled", variables: "ANSIBLE_CALLBACKS_ENABLED", otherwise: "",
		instead: "callback plugins do not run; use --ui json, or replay's Timing pane"},
	{name: "CALLBACK_RESULT_FORMAT", kind: unsupported, keys: "defaults.callback_result_format", variables: "ANSIBLE_CALLBACK_RESULT_FORMAT", otherwise: "json",
		instead: "results are printed as JSON"},
	{name: "DEFAULT_LOG_PATH", kind: unsupported, keys: "defaults.log_path", variables: "ANSIBLE_LOG_PATH", otherwise: "",
		instead: "no log is written; the run is recorded for 'playhead replay'"},
	{name: "DISPLAY_ARGS_TO_STDOUT", kind: unsupported, keys: "defaults.display_args_to_stdout", variables: "ANSIBLE_DISPLAY_ARGS_TO_STDOUT", otherwise: "false",
		instead: "headers show no arguments"},
	{name: "DEFAULT_UNDEFINED_VAR_BEHAVIOR", kind: unsupported, keys: "defaults.error_on_undefined_vars", variables: "ANSIBLE_ERROR_ON_UNDEFINED_VARS", otherwise: "true",
		instead: "an undefined variable is always an error"},
	{name: "DEFAULT_JINJA2_EXTENSIONS", kind: unsupported, keys: "defaults.jinja2_extensions", variables: "ANSIBLE_JINJA2_EXTENSIONS", otherwise: "",
		instead: "no extension is loaded"},
	{name: "INVALID_TASK_ATTRIBUTE_FAILED", kind: unsupported, keys: "defaults.invalid_task_attribute_failed", variables: "ANSIBLE_INVALID_TASK_ATTRIBUTE_FAILED", otherwise: "true",
		instead: "an unknown keyword is always an error"},
	{name: "VARIABLE_PRECEDENCE", kind: unsupported, keys: "defaults.precedence", variables: "ANSIBLE_PRECEDENCE", otherwise: "",
		instead: "the usual order of group variables applies"},
	{name: "VARIABLE_PLUGINS_ENABLED", kind: unsupported, keys: "defaults.vars_plugins_enabled", variables: "ANSIBLE_VARS_ENABLED", otherwise: "host_group_vars",
		instead: "only group_vars and host_vars are read"},
	{name: "TRANSFORM_INVALID_GROUP_CHARS", kind: unsupported, keys: "defaults.force_valid_group_names", variables: "ANSIBLE_TRANSFORM_INVALID_GROUP_CHARS", otherwise: "never",
		instead: "group names are kept as written"},
	{name: "INVENTORY_ANY_UNPARSED_IS_FAILED", kind: unsupported, keys: "inventory.any_unparsed_is_failed", variables: "ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED", otherwise: "false",
		instead: "a source that cannot be read gets a warning"},
	{name: "DEFAULT_VAULT_ID_MATCH", kind: unsupported, keys: "defaults.vault_id_match", variables: "ANSIBLE_VAULT_ID_MATCH", otherwise: "false",
		instead: "every vault password is tried"},
	{name: "REMOTE_TMP", kind: unsupported, keys: "defaults.remote_tmp", variables: "ANSIBLE_REMOTE_TMP ANSIBLE_REMOTE_TEMP", otherwise: "~/.ansible/tmp",
		instead: "the agent picks a private folder of its own"},
	{name: "DISPLAY_FAILED_STDERR", kind: unsupported, keys: "defaults.display_failed_stderr", variables: "ANSIBLE_DISPLAY_FAILED_STDERR", otherwise: "false",
		instead: "failed tasks are printed on standard output"},
	{name: "CHECK_MODE_MARKERS", kind: unsupported, keys: "defaults.check_mode_markers", variables: "ANSIBLE_CHECK_MODE_MARKERS", otherwise: "false",
		instead: "headers are not marked"},
	{name: "FACTS_MODULES", kind: unsupported, keys: "defaults.facts_modules", variables: "ANSIBLE_FACTS_MODULES", otherwise: "smart",
		instead: "a play gathers facts with setup"},
	{name: "SSH_RETRIES", kind: unsupported, keys: "ssh_connection.retries connection.retries", variables: "ANSIBLE_SSH_RETRIES", otherwise: "0",
		instead: "a task is never sent twice, and a host is dialled once"},
}
