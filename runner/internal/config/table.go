package config

import (
	"slices"
	"strings"
)

// Name is a setting's name, as ansible-config gives it. A plugin's option has the plugin's name before it.
type Name string

// The settings that playhead honours.
const (
	Home               Name = "ANSIBLE_HOME"
	Inventory          Name = "DEFAULT_HOST_LIST"
	RolesPath          Name = "DEFAULT_ROLES_PATH"
	CollectionsPath    Name = "COLLECTIONS_PATHS"
	ModuleName         Name = "DEFAULT_MODULE_NAME"
	ModuleArgs         Name = "DEFAULT_MODULE_ARGS"
	AdHocCallbacks     Name = "DEFAULT_LOAD_CALLBACK_PLUGINS"
	PlaybookDir        Name = "PLAYBOOK_DIR"
	Library            Name = "DEFAULT_MODULE_PATH"
	ActionPlugins      Name = "DEFAULT_ACTION_PLUGIN_PATH"
	Python             Name = "INTERPRETER_PYTHON"
	SkipCallbacks      Name = "PLAYHEAD_SKIP_CALLBACKS"
	FailuresToStderr   Name = "default display_failed_stderr"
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

	FilterPlugins         Name = "DEFAULT_FILTER_PLUGIN_PATH"
	TestPlugins           Name = "DEFAULT_TEST_PLUGIN_PATH"
	LookupPlugins         Name = "DEFAULT_LOOKUP_PLUGIN_PATH"
	VarsPlugins           Name = "DEFAULT_VARS_PLUGIN_PATH"
	CallbackPlugins       Name = "DEFAULT_CALLBACK_PLUGIN_PATH"
	ConnectionPlugins     Name = "DEFAULT_CONNECTION_PLUGIN_PATH"
	BecomePlugins         Name = "BECOME_PLUGIN_PATH"
	CachePlugins          Name = "DEFAULT_CACHE_PLUGIN_PATH"
	StrategyPlugins       Name = "DEFAULT_STRATEGY_PLUGIN_PATH"
	VarsEnabled           Name = "VARIABLE_PLUGINS_ENABLED"
	ScanPythonPath        Name = "COLLECTIONS_SCAN_SYS_PATH"
	ModuleIgnored         Name = "MODULE_IGNORE_EXTS"
	ModuleFilters         Name = "PLUGIN_FILTERS_CFG"
	StdoutCallback        Name = "DEFAULT_STDOUT_CALLBACK"
	Callbacks             Name = "CALLBACKS_ENABLED"
	LogPath               Name = "DEFAULT_LOG_PATH"
	InventoryPlugins      Name = "INVENTORY_ENABLED"
	IgnoredEndings        Name = "INVENTORY_IGNORE_EXTS"
	IgnoredPatterns       Name = "INVENTORY_IGNORE_PATTERNS"
	AnyUnparsedFails      Name = "INVENTORY_ANY_UNPARSED_IS_FAILED"
	UnparsedWarning       Name = "INVENTORY_UNPARSED_WARNING"
	LocalhostWarning      Name = "LOCALHOST_WARNING"
	GroupNames            Name = "TRANSFORM_INVALID_GROUP_CHARS"
	YAMLEndings           Name = "YAML_FILENAME_EXTENSIONS"
	Precedence            Name = "VARIABLE_PRECEDENCE"
	DuplicateKeys         Name = "DUPLICATE_YAML_DICT_KEY"
	UnknownKeywordFails   Name = "INVALID_TASK_ATTRIBUTE_FAILED"
	BrokenConditions      Name = "ALLOW_BROKEN_CONDITIONALS"
	EmbeddedTemplates     Name = "ALLOW_EMBEDDED_TEMPLATES"
	DebuggerSparesIgnored Name = "TASK_DEBUGGER_IGNORE_ERRORS"
	FactCachePrefix       Name = "CACHE_PLUGIN_PREFIX"
	VaultIDMatch          Name = "DEFAULT_VAULT_ID_MATCH"
	VaultIdentity         Name = "DEFAULT_VAULT_IDENTITY"
	SSHAgent              Name = "SSH_AGENT"
	StrictUTF8            Name = "MODULE_STRICT_UTF8_RESPONSE"
	NoSyslog              Name = "DEFAULT_NO_TARGET_SYSLOG"
	SyslogFacility        Name = "DEFAULT_SYSLOG_FACILITY"
	SyslogInfo            Name = "TARGET_LOG_INFO"
	SELinuxSpecial        Name = "DEFAULT_SELINUX_SPECIAL_FS"
	ResultFormat          Name = "default result_format"
	YAMLInventoryEndings  Name = "yaml yaml_extensions"
	ProfileLimit          Name = "profile_tasks output_limit"
	ProfileOrder          Name = "profile_tasks sort_order"
	ProfileSummaryOnly    Name = "profile_tasks summary_only"
	ScriptStderr          Name = "script always_show_stderr"
	VarsStage             Name = "host_group_vars stage"
	RemoteTemp            Name = "sh remote_tmp"
	SSHRetries            Name = "ssh reconnection_retries"
	PKCS11                Name = "ssh pkcs11_provider"
	SudoDirectory         Name = "sudo sudo_chdir"
)

type kind int

const (
	text kind = iota
	flag
	number
	list
	directories
	file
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
	refines   Name   // the general setting whose flag overrides this one too
	instead   string // the way out, for a setting that is not obeyed
}

func pluginPath(kind string) string {
	return homeMark + "/plugins/" + kind + ":/usr/share/ansible/plugins/" + kind
}

// OfMethod names a become method's own form of BecomeUser, BecomeExe, BecomeFlags or BecomePassword.
func OfMethod(method string, general Name) Name { return Name(method+" ") + general }

// BecomePassword has a value only through OfMethod.
const BecomePassword Name = "BECOME_PASS"

// becomeSettings are those of a become method, which also answers to the general keys and variables.
func becomeSettings(method string) []setting {
	of := func(general Name, key, ownKey, variable, otherwise string) setting {
		return setting{
			name: OfMethod(method, general), refines: general, otherwise: otherwise, keys: key + " " + method + "_become_plugin." + ownKey,
			variables: "ANSIBLE_BECOME_" + variable + " ANSIBLE_" + strings.ToUpper(method) + "_" + variable,
		}
	}
	return []setting{
		of(BecomeUser, "privilege_escalation.become_user", "user", "USER", "root"),
		of(BecomeExe, "privilege_escalation.become_exe", "executable", "EXE", ""),
		of(BecomeFlags, "privilege_escalation.become_flags", "flags", "FLAGS", ""),
		of(BecomePassword, "", "password", "PASS", ""),
	}
}

// urlSettings are the defaults of the url lookup's options.
func urlSettings() (all []setting) {
	for option := range strings.FieldsSeq("ca_path ciphers follow_redirects force force_basic_auth http_agent timeout unix_socket " +
		"unredirected_headers use_gssapi use_netrc") {
		key := strings.TrimPrefix(option, "http_")
		s := setting{name: Name("url " + option), keys: "url_lookup." + key, variables: "ANSIBLE_LOOKUP_URL_" + strings.ToUpper(key)}
		if option == "unredirected_headers" {
			s.kind, s.variables = list, "ANSIBLE_LOOKUP_URL_UNREDIR_HEADERS"
		}
		all = append(all, s)
	}
	return all
}

// table has the settings that are obeyed.
var table = slices.Concat(general, becomeSettings("sudo"), becomeSettings("su"), becomeSettings("doas"), urlSettings())

var general = []setting{
	{name: Home, kind: file, keys: "defaults.home", variables: "ANSIBLE_HOME", otherwise: "~/.ansible"},
	{name: Inventory, kind: list, keys: "defaults.inventory", variables: "ANSIBLE_INVENTORY", otherwise: "/etc/ansible/hosts"},
	{name: RolesPath, kind: directories, keys: "defaults.roles_path", variables: "ANSIBLE_ROLES_PATH", otherwise: homeMark + "/roles:/usr/share/ansible/roles:/etc/ansible/roles"},
	{name: CollectionsPath, kind: directories, keys: "defaults.collections_paths defaults.collections_path", variables: "ANSIBLE_COLLECTIONS_PATHS ANSIBLE_COLLECTIONS_PATH", otherwise: homeMark + "/collections:/usr/share/ansible/collections"},
	{name: ModuleName, kind: text, keys: "defaults.module_name", otherwise: "command"},
	{name: ModuleArgs, kind: text, keys: "defaults.module_args", variables: "ANSIBLE_MODULE_ARGS"},
	{name: AdHocCallbacks, kind: flag, keys: "defaults.bin_ansible_callbacks", variables: "ANSIBLE_LOAD_CALLBACK_PLUGINS"},
	{name: PlaybookDir, kind: text, keys: "defaults.playbook_dir", variables: "ANSIBLE_PLAYBOOK_DIR"},
	{name: Library, kind: directories, keys: "defaults.library", variables: "ANSIBLE_LIBRARY", otherwise: pluginPath("modules")},
	{name: ActionPlugins, kind: directories, keys: "defaults.action_plugins", variables: "ANSIBLE_ACTION_PLUGINS", otherwise: pluginPath("action")},
	{name: Python, kind: text, keys: "defaults.interpreter_python", variables: "ANSIBLE_PYTHON_INTERPRETER", otherwise: "auto"},
	{name: SkipCallbacks, kind: list, keys: "playhead.skip_callbacks", variables: "PLAYHEAD_SKIP_CALLBACKS"},
	{name: FailuresToStderr, kind: flag, keys: "defaults.display_failed_stderr", variables: "ANSIBLE_DISPLAY_FAILED_STDERR"},
	{name: AnsibleModules, kind: list, keys: "playhead.ansible_modules", variables: "PLAYHEAD_ANSIBLE_MODULES"},
	{name: Forks, kind: number, keys: "defaults.forks", variables: "ANSIBLE_FORKS", otherwise: "5"},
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
	{name: Managed, kind: text, keys: "defaults.ansible_managed", otherwise: "Ansible managed"},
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
	{name: RetryFilesPath, kind: file, keys: "defaults.retry_files_save_path", variables: "ANSIBLE_RETRY_FILES_SAVE_PATH"},
	{name: FactCache, kind: text, keys: "defaults.fact_caching", variables: "ANSIBLE_CACHE_PLUGIN", otherwise: "memory"},
	{name: FactCachePath, kind: text, keys: "defaults.fact_caching_connection", variables: "ANSIBLE_CACHE_PLUGIN_CONNECTION"},
	{name: FactCacheTimeout, kind: number, keys: "defaults.fact_caching_timeout", variables: "ANSIBLE_CACHE_PLUGIN_TIMEOUT", otherwise: "86400"},
	{name: Connection, kind: text, keys: "defaults.transport", variables: "ANSIBLE_TRANSPORT", otherwise: "ssh"},
	{name: RemoteUser, kind: text, keys: "defaults.remote_user", variables: "ANSIBLE_REMOTE_USER"},
	{name: RemotePort, kind: number, keys: "defaults.remote_port", variables: "ANSIBLE_REMOTE_PORT"},
	{name: KeyFile, kind: file, keys: "defaults.private_key_file", variables: "ANSIBLE_PRIVATE_KEY_FILE"},
	{name: Timeout, kind: number, keys: "defaults.timeout ssh_connection.timeout", variables: "ANSIBLE_TIMEOUT ANSIBLE_SSH_TIMEOUT", otherwise: "10"},
	{name: HostKeyChecking, kind: flag, keys: "defaults.host_key_checking ssh_connection.host_key_checking", variables: "ANSIBLE_HOST_KEY_CHECKING ANSIBLE_SSH_HOST_KEY_CHECKING", otherwise: "true"},
	{name: SSHArgs, kind: text, keys: "ssh_connection.ssh_args", variables: "ANSIBLE_SSH_ARGS"},
	{name: SSHCommonArgs, kind: text, keys: "ssh_connection.ssh_common_args", variables: "ANSIBLE_SSH_COMMON_ARGS"},
	{name: SSHExtraArgs, kind: text, keys: "ssh_connection.ssh_extra_args", variables: "ANSIBLE_SSH_EXTRA_ARGS"},
	{name: SSHExecutable, kind: text, keys: "ssh_connection.ssh_executable", variables: "ANSIBLE_SSH_EXECUTABLE"},
	{name: Shell, kind: text, keys: "defaults.executable", variables: "ANSIBLE_EXECUTABLE"},
	{name: AsyncDir, kind: text, keys: "defaults.async_dir", variables: "ANSIBLE_ASYNC_DIR"},
	{name: AskPassword, kind: flag, keys: "defaults.ask_pass", variables: "ANSIBLE_ASK_PASS"},
	{name: PasswordFile, kind: file, keys: "defaults.connection_password_file", variables: "ANSIBLE_CONNECTION_PASSWORD_FILE"},
	{name: Become, kind: flag, keys: "privilege_escalation.become", variables: "ANSIBLE_BECOME"},
	{name: BecomeMethod, kind: text, keys: "privilege_escalation.become_method", variables: "ANSIBLE_BECOME_METHOD", otherwise: "sudo"},
	{name: BecomeUser, kind: text, keys: "privilege_escalation.become_user", variables: "ANSIBLE_BECOME_USER", otherwise: "root"},
	{name: BecomeExe, kind: text, keys: "privilege_escalation.become_exe", variables: "ANSIBLE_BECOME_EXE"},
	{name: BecomeFlags, kind: text, keys: "privilege_escalation.become_flags", variables: "ANSIBLE_BECOME_FLAGS"},
	{name: BecomeSameUser, kind: flag, keys: "privilege_escalation.become_allow_same_user", variables: "ANSIBLE_BECOME_ALLOW_SAME_USER"},
	{name: AskBecomePassword, kind: flag, keys: "privilege_escalation.become_ask_pass", variables: "ANSIBLE_BECOME_ASK_PASS"},
	{name: BecomePasswordFile, kind: file, keys: "defaults.become_password_file", variables: "ANSIBLE_BECOME_PASSWORD_FILE"},
	{name: AskVaultPassword, kind: flag, keys: "defaults.ask_vault_pass", variables: "ANSIBLE_ASK_VAULT_PASS"},
	{name: VaultPasswordFile, kind: file, keys: "defaults.vault_password_file", variables: "ANSIBLE_VAULT_PASSWORD_FILE"},
	{name: VaultIDs, kind: list, keys: "defaults.vault_identity_list", variables: "ANSIBLE_VAULT_IDENTITY_LIST"},
	{name: FilterPlugins, kind: directories, keys: "defaults.filter_plugins", variables: "ANSIBLE_FILTER_PLUGINS", otherwise: pluginPath("filter")},
	{name: TestPlugins, kind: directories, keys: "defaults.test_plugins", variables: "ANSIBLE_TEST_PLUGINS", otherwise: pluginPath("test")},
	{name: LookupPlugins, kind: directories, keys: "defaults.lookup_plugins", variables: "ANSIBLE_LOOKUP_PLUGINS", otherwise: pluginPath("lookup")},
	{name: VarsPlugins, kind: directories, keys: "defaults.vars_plugins", variables: "ANSIBLE_VARS_PLUGINS", otherwise: pluginPath("vars")},
	{name: CallbackPlugins, kind: directories, keys: "defaults.callback_plugins", variables: "ANSIBLE_CALLBACK_PLUGINS", otherwise: pluginPath("callback")},
	{name: ConnectionPlugins, kind: directories, keys: "defaults.connection_plugins", variables: "ANSIBLE_CONNECTION_PLUGINS", otherwise: pluginPath("connection")},
	{name: BecomePlugins, kind: directories, keys: "defaults.become_plugins", variables: "ANSIBLE_BECOME_PLUGINS", otherwise: pluginPath("become")},
	{name: CachePlugins, kind: directories, keys: "defaults.cache_plugins", variables: "ANSIBLE_CACHE_PLUGINS", otherwise: pluginPath("cache")},
	{name: StrategyPlugins, kind: directories, keys: "defaults.strategy_plugins", variables: "ANSIBLE_STRATEGY_PLUGINS", otherwise: pluginPath("strategy")},
	{name: VarsEnabled, kind: list, keys: "defaults.vars_plugins_enabled", variables: "ANSIBLE_VARS_ENABLED", otherwise: "host_group_vars"},
	{name: ScanPythonPath, kind: flag, keys: "defaults.collections_scan_sys_path", variables: "ANSIBLE_COLLECTIONS_SCAN_SYS_PATH", otherwise: "true"},
	{name: ModuleIgnored, kind: list, keys: "defaults.module_ignore_exts", variables: "ANSIBLE_MODULE_IGNORE_EXTS", otherwise: ".pyc,.pyo,.swp,.bak,~,.rpm,.md,.txt,.rst,.yaml,.yml,.ini"},
	{name: ModuleFilters, kind: file, keys: "defaults.plugin_filters_cfg"},
	{name: StdoutCallback, kind: text, keys: "defaults.stdout_callback", variables: "ANSIBLE_STDOUT_CALLBACK", otherwise: "default"},
	{name: Callbacks, kind: list, keys: "defaults.callback_whitelist defaults.callbacks_enabled", variables: "ANSIBLE_CALLBACKS_ENABLED"},
	{name: LogPath, kind: file, keys: "defaults.log_path", variables: "ANSIBLE_LOG_PATH"},
	{name: InventoryPlugins, kind: list, keys: "inventory.enable_plugins", variables: "ANSIBLE_INVENTORY_ENABLED", otherwise: "host_list,script,auto,yaml,ini,toml"},
	{name: IgnoredEndings, kind: list, keys: "defaults.inventory_ignore_extensions inventory.ignore_extensions", variables: "ANSIBLE_INVENTORY_IGNORE", otherwise: ".pyc,.pyo,.swp,.bak,~,.rpm,.md,.txt,.rst,.orig,.cfg,.retry"},
	{name: IgnoredPatterns, kind: list, keys: "defaults.inventory_ignore_patterns inventory.ignore_patterns", variables: "ANSIBLE_INVENTORY_IGNORE_REGEX"},
	{name: AnyUnparsedFails, kind: flag, keys: "inventory.any_unparsed_is_failed", variables: "ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED"},
	{name: UnparsedWarning, kind: flag, keys: "inventory.inventory_unparsed_warning", variables: "ANSIBLE_INVENTORY_UNPARSED_WARNING", otherwise: "true"},
	{name: LocalhostWarning, kind: flag, keys: "defaults.localhost_warning", variables: "ANSIBLE_LOCALHOST_WARNING", otherwise: "true"},
	{name: GroupNames, kind: text, keys: "defaults.force_valid_group_names", variables: "ANSIBLE_TRANSFORM_INVALID_GROUP_CHARS", otherwise: "never",
		choices: "always never ignore silently"},
	{name: YAMLEndings, kind: list, keys: "defaults.yaml_valid_extensions", variables: "ANSIBLE_YAML_FILENAME_EXT", otherwise: ".yml,.yaml,.json"},
	{name: Precedence, kind: list, keys: "defaults.precedence", variables: "ANSIBLE_PRECEDENCE", otherwise: "all_inventory,groups_inventory,all_plugins_inventory,all_plugins_play,groups_plugins_inventory,groups_plugins_play",
		choices: "all_inventory groups_inventory all_plugins_inventory all_plugins_play groups_plugins_inventory groups_plugins_play"},
	// The tags of i18n and debug are refused where a template has one.
	{name: "DEFAULT_JINJA2_EXTENSIONS", kind: list, keys: "defaults.jinja2_extensions", variables: "ANSIBLE_JINJA2_EXTENSIONS",
		choices: "jinja2.ext.do jinja2.ext.loopcontrols jinja2.ext.i18n jinja2.ext.debug"},
	{name: DuplicateKeys, kind: text, keys: "defaults.duplicate_dict_key", variables: "ANSIBLE_DUPLICATE_YAML_DICT_KEY", otherwise: "warn",
		choices: "warn error ignore"},
	{name: UnknownKeywordFails, kind: flag, keys: "defaults.invalid_task_attribute_failed", variables: "ANSIBLE_INVALID_TASK_ATTRIBUTE_FAILED", otherwise: "true"},
	{name: BrokenConditions, kind: flag, keys: "defaults.allow_broken_conditionals", variables: "ANSIBLE_ALLOW_BROKEN_CONDITIONALS"},
	{name: EmbeddedTemplates, kind: flag, keys: "defaults.allow_embedded_templates", variables: "ANSIBLE_ALLOW_EMBEDDED_TEMPLATES", otherwise: "true"},
	{name: DebuggerSparesIgnored, kind: flag, keys: "defaults.task_debugger_ignore_errors", variables: "ANSIBLE_TASK_DEBUGGER_IGNORE_ERRORS", otherwise: "true"},
	{name: FactCachePrefix, kind: text, keys: "defaults.fact_caching_prefix", variables: "ANSIBLE_CACHE_PLUGIN_PREFIX"},
	{name: VaultIDMatch, kind: text, keys: "defaults.vault_id_match", variables: "ANSIBLE_VAULT_ID_MATCH"},
	{name: VaultIdentity, kind: text, keys: "defaults.vault_identity", variables: "ANSIBLE_VAULT_IDENTITY", otherwise: "default"},
	{name: SSHAgent, kind: text, keys: "connection.ssh_agent", variables: "ANSIBLE_SSH_AGENT", otherwise: "none"},
	{name: StrictUTF8, kind: flag, keys: "defaults.module_strict_utf8_response", variables: "ANSIBLE_MODULE_STRICT_UTF8_RESPONSE", otherwise: "true"},
	{name: NoSyslog, kind: flag, keys: "defaults.no_target_syslog", variables: "ANSIBLE_NO_TARGET_SYSLOG"},
	{name: SyslogFacility, kind: text, keys: "defaults.syslog_facility", variables: "ANSIBLE_SYSLOG_FACILITY", otherwise: "LOG_USER"},
	{name: SyslogInfo, kind: text, keys: "defaults.target_log_info", variables: "ANSIBLE_TARGET_LOG_INFO"},
	{name: SELinuxSpecial, kind: list, keys: "selinux.special_context_filesystems", variables: "ANSIBLE_SELINUX_SPECIAL_FS", otherwise: "fuse,nfs,vboxsf,ramfs,9p,vfat"},
	{name: ResultFormat, kind: text, keys: "defaults.callback_result_format", variables: "ANSIBLE_CALLBACK_RESULT_FORMAT", otherwise: "json",
		choices: "json yaml"},
	{name: ProfileLimit, kind: text, keys: "callback_profile_tasks.task_output_limit", variables: "PROFILE_TASKS_TASK_OUTPUT_LIMIT", otherwise: "20"},
	{name: ProfileOrder, kind: text, keys: "callback_profile_tasks.sort_order", variables: "PROFILE_TASKS_SORT_ORDER", otherwise: "descending",
		choices: "descending ascending none"},
	{name: ProfileSummaryOnly, kind: flag, keys: "callback_profile_tasks.summary_only", variables: "PROFILE_TASKS_SUMMARY_ONLY"},
	{name: YAMLInventoryEndings, kind: list, keys: "defaults.yaml_valid_extensions inventory_plugin_yaml.yaml_valid_extensions", variables: "ANSIBLE_YAML_FILENAME_EXT ANSIBLE_INVENTORY_PLUGIN_EXTS", otherwise: ".yaml,.yml,.json"},
	{name: ScriptStderr, kind: flag, keys: "inventory_plugin_script.always_show_stderr", variables: "ANSIBLE_INVENTORY_PLUGIN_SCRIPT_STDERR", otherwise: "true"},
	{name: VarsStage, kind: text, keys: "vars_host_group_vars.stage", variables: "ANSIBLE_VARS_PLUGIN_STAGE",
		choices: "all task inventory"},
	{name: RemoteTemp, kind: text, keys: "defaults.remote_tmp", variables: "ANSIBLE_REMOTE_TEMP ANSIBLE_REMOTE_TMP", otherwise: "~/.ansible/tmp"},
	{name: SSHRetries, kind: number, keys: "connection.retries ssh_connection.retries", variables: "ANSIBLE_SSH_RETRIES", otherwise: "0"},
	{name: PKCS11, kind: text, keys: "ssh_connection.pkcs11_provider", variables: "ANSIBLE_PKCS11_PROVIDER"},
	{name: SudoDirectory, kind: text, keys: "sudo_become_plugin.chdir", variables: "ANSIBLE_SUDO_CHDIR"},
}
