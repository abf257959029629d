package config

import (
	"slices"
	"strings"
)

// Name is a setting's name, as ansible-config gives it. A plugin's option has the plugin's name before it.
type Name string

type kind int

const (
	text kind = iota // what a setting is unless it says otherwise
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
var table []setting

func init() {
	table = slices.Concat(table, becomeSettings("sudo"), becomeSettings("su"), becomeSettings("doas"), urlSettings())
}

// obey adds a setting to the table.
func obey(name Name, s setting) Name {
	s.name = name
	table = append(table, s)
	return name
}

// The settings, but for those of become methods and of the url lookup.
var (
	Home               = obey("ANSIBLE_HOME", setting{kind: file, keys: "defaults.home", variables: "ANSIBLE_HOME", otherwise: "~/.ansible"})
	Inventory          = obey("DEFAULT_HOST_LIST", setting{kind: list, keys: "defaults.inventory", variables: "ANSIBLE_INVENTORY", otherwise: "/etc/ansible/hosts"})
	RolesPath          = obey("DEFAULT_ROLES_PATH", setting{kind: directories, keys: "defaults.roles_path", variables: "ANSIBLE_ROLES_PATH", otherwise: homeMark + "/roles:/usr/share/ansible/roles:/etc/ansible/roles"})
	CollectionsPath    = obey("COLLECTIONS_PATHS", setting{kind: directories, keys: "defaults.collections_paths defaults.collections_path", variables: "ANSIBLE_COLLECTIONS_PATHS ANSIBLE_COLLECTIONS_PATH", otherwise: homeMark + "/collections:/usr/share/ansible/collections"})
	ModuleName         = obey("DEFAULT_MODULE_NAME", setting{keys: "defaults.module_name", otherwise: "command"})
	ModuleArgs         = obey("DEFAULT_MODULE_ARGS", setting{keys: "defaults.module_args", variables: "ANSIBLE_MODULE_ARGS"})
	AdHocCallbacks     = obey("DEFAULT_LOAD_CALLBACK_PLUGINS", setting{kind: flag, keys: "defaults.bin_ansible_callbacks", variables: "ANSIBLE_LOAD_CALLBACK_PLUGINS"})
	PlaybookDir        = obey("PLAYBOOK_DIR", setting{keys: "defaults.playbook_dir", variables: "ANSIBLE_PLAYBOOK_DIR"})
	Library            = obey("DEFAULT_MODULE_PATH", setting{kind: directories, keys: "defaults.library", variables: "ANSIBLE_LIBRARY", otherwise: pluginPath("modules")})
	ActionPlugins      = obey("DEFAULT_ACTION_PLUGIN_PATH", setting{kind: directories, keys: "defaults.action_plugins", variables: "ANSIBLE_ACTION_PLUGINS", otherwise: pluginPath("action")})
	Python             = obey("INTERPRETER_PYTHON", setting{keys: "defaults.interpreter_python", variables: "ANSIBLE_PYTHON_INTERPRETER", otherwise: "auto"})
	SkipCallbacks      = obey("PLAYHEAD_SKIP_CALLBACKS", setting{kind: list, keys: "playhead.skip_callbacks", variables: "PLAYHEAD_SKIP_CALLBACKS"})
	FailuresToStderr   = obey("default display_failed_stderr", setting{kind: flag, keys: "defaults.display_failed_stderr", variables: "ANSIBLE_DISPLAY_FAILED_STDERR"})
	AnsibleModules     = obey("PLAYHEAD_ANSIBLE_MODULES", setting{kind: list, keys: "playhead.ansible_modules", variables: "PLAYHEAD_ANSIBLE_MODULES"})
	Forks              = obey("DEFAULT_FORKS", setting{kind: number, keys: "defaults.forks", variables: "ANSIBLE_FORKS", otherwise: "5"})
	Strategy           = obey("DEFAULT_STRATEGY", setting{keys: "defaults.strategy", variables: "ANSIBLE_STRATEGY", otherwise: "linear"})
	Gathering          = obey("DEFAULT_GATHERING", setting{keys: "defaults.gathering", variables: "ANSIBLE_GATHERING", otherwise: "implicit", choices: "implicit explicit smart"})
	HashBehaviour      = obey("DEFAULT_HASH_BEHAVIOUR", setting{keys: "defaults.hash_behaviour", variables: "ANSIBLE_HASH_BEHAVIOUR", otherwise: "replace", choices: "replace merge"})
	InjectFacts        = obey("INJECT_FACTS_AS_VARS", setting{kind: flag, keys: "defaults.inject_facts_as_vars", variables: "ANSIBLE_INJECT_FACT_VARS", otherwise: "true"})
	PrivateRoleVars    = obey("DEFAULT_PRIVATE_ROLE_VARS", setting{kind: flag, keys: "defaults.private_role_vars", variables: "ANSIBLE_PRIVATE_ROLE_VARS"})
	ForceHandlers      = obey("DEFAULT_FORCE_HANDLERS", setting{kind: flag, keys: "defaults.force_handlers", variables: "ANSIBLE_FORCE_HANDLERS"})
	MissingHandler     = obey("ERROR_ON_MISSING_HANDLER", setting{kind: flag, keys: "defaults.error_on_missing_handler", variables: "ANSIBLE_ERROR_ON_MISSING_HANDLER", otherwise: "true"})
	AnyErrorsFatal     = obey("ANY_ERRORS_FATAL", setting{kind: flag, keys: "defaults.any_errors_fatal", variables: "ANSIBLE_ANY_ERRORS_FATAL"})
	NoLog              = obey("DEFAULT_NO_LOG", setting{kind: flag, keys: "defaults.no_log", variables: "ANSIBLE_NO_LOG"})
	TaskTimeout        = obey("TASK_TIMEOUT", setting{kind: number, keys: "defaults.task_timeout", variables: "ANSIBLE_TASK_TIMEOUT", otherwise: "0"})
	PollInterval       = obey("DEFAULT_POLL_INTERVAL", setting{kind: number, keys: "defaults.poll_interval", variables: "ANSIBLE_POLL_INTERVAL", otherwise: "15"})
	TaskDebugger       = obey("ENABLE_TASK_DEBUGGER", setting{kind: flag, keys: "defaults.enable_task_debugger", variables: "ANSIBLE_ENABLE_TASK_DEBUGGER"})
	Managed            = obey("DEFAULT_MANAGED_STR", setting{keys: "defaults.ansible_managed", otherwise: "Ansible managed"})
	RunTags            = obey("TAGS_RUN", setting{kind: list, keys: "tags.run", variables: "ANSIBLE_RUN_TAGS"})
	SkipTags           = obey("TAGS_SKIP", setting{kind: list, keys: "tags.skip", variables: "ANSIBLE_SKIP_TAGS"})
	Diff               = obey("DIFF_ALWAYS", setting{kind: flag, keys: "diff.always", variables: "ANSIBLE_DIFF_ALWAYS"})
	DiffContext        = obey("DIFF_CONTEXT", setting{kind: number, keys: "diff.context", variables: "ANSIBLE_DIFF_CONTEXT", otherwise: "3"})
	Verbosity          = obey("DEFAULT_VERBOSITY", setting{kind: number, keys: "defaults.verbosity", variables: "ANSIBLE_VERBOSITY", otherwise: "0"})
	ShowSkipped        = obey("DISPLAY_SKIPPED_HOSTS", setting{kind: flag, keys: "defaults.display_skipped_hosts", variables: "ANSIBLE_DISPLAY_SKIPPED_HOSTS", otherwise: "true"})
	ShowOK             = obey("DISPLAY_OK_HOSTS", setting{kind: flag, keys: "defaults.display_ok_hosts", variables: "ANSIBLE_DISPLAY_OK_HOSTS", otherwise: "true"})
	ShowStats          = obey("SHOW_CUSTOM_STATS", setting{kind: flag, keys: "defaults.show_custom_stats", variables: "ANSIBLE_SHOW_CUSTOM_STATS"})
	PatternMismatch    = obey("HOST_PATTERN_MISMATCH", setting{keys: "inventory.host_pattern_mismatch", variables: "ANSIBLE_HOST_PATTERN_MISMATCH", otherwise: "warning", choices: "warning error ignore"})
	UnparsedFails      = obey("INVENTORY_UNPARSED_IS_FAILED", setting{kind: flag, keys: "inventory.unparsed_is_failed", variables: "ANSIBLE_INVENTORY_UNPARSED_FAILED"})
	RetryFiles         = obey("RETRY_FILES_ENABLED", setting{kind: flag, keys: "defaults.retry_files_enabled", variables: "ANSIBLE_RETRY_FILES_ENABLED"})
	RetryFilesPath     = obey("RETRY_FILES_SAVE_PATH", setting{kind: file, keys: "defaults.retry_files_save_path", variables: "ANSIBLE_RETRY_FILES_SAVE_PATH"})
	FactCache          = obey("CACHE_PLUGIN", setting{keys: "defaults.fact_caching", variables: "ANSIBLE_CACHE_PLUGIN", otherwise: "memory"})
	FactCachePath      = obey("CACHE_PLUGIN_CONNECTION", setting{keys: "defaults.fact_caching_connection", variables: "ANSIBLE_CACHE_PLUGIN_CONNECTION"})
	FactCacheTimeout   = obey("CACHE_PLUGIN_TIMEOUT", setting{kind: number, keys: "defaults.fact_caching_timeout", variables: "ANSIBLE_CACHE_PLUGIN_TIMEOUT", otherwise: "86400"})
	Connection         = obey("DEFAULT_TRANSPORT", setting{keys: "defaults.transport", variables: "ANSIBLE_TRANSPORT", otherwise: "ssh"})
	RemoteUser         = obey("DEFAULT_REMOTE_USER", setting{keys: "defaults.remote_user", variables: "ANSIBLE_REMOTE_USER"})
	RemotePort         = obey("DEFAULT_REMOTE_PORT", setting{kind: number, keys: "defaults.remote_port", variables: "ANSIBLE_REMOTE_PORT"})
	KeyFile            = obey("DEFAULT_PRIVATE_KEY_FILE", setting{kind: file, keys: "defaults.private_key_file", variables: "ANSIBLE_PRIVATE_KEY_FILE"})
	Timeout            = obey("DEFAULT_TIMEOUT", setting{kind: number, keys: "defaults.timeout ssh_connection.timeout", variables: "ANSIBLE_TIMEOUT ANSIBLE_SSH_TIMEOUT", otherwise: "10"})
	HostKeyChecking    = obey("HOST_KEY_CHECKING", setting{kind: flag, keys: "defaults.host_key_checking ssh_connection.host_key_checking", variables: "ANSIBLE_HOST_KEY_CHECKING ANSIBLE_SSH_HOST_KEY_CHECKING", otherwise: "true"})
	SSHArgs            = obey("SSH_ARGS", setting{keys: "ssh_connection.ssh_args", variables: "ANSIBLE_SSH_ARGS"})
	SSHCommonArgs      = obey("SSH_COMMON_ARGS", setting{keys: "ssh_connection.ssh_common_args", variables: "ANSIBLE_SSH_COMMON_ARGS"})
	SSHExtraArgs       = obey("SSH_EXTRA_ARGS", setting{keys: "ssh_connection.ssh_extra_args", variables: "ANSIBLE_SSH_EXTRA_ARGS"})
	SSHExecutable      = obey("SSH_EXECUTABLE", setting{keys: "ssh_connection.ssh_executable", variables: "ANSIBLE_SSH_EXECUTABLE"})
	Shell              = obey("DEFAULT_EXECUTABLE", setting{keys: "defaults.executable", variables: "ANSIBLE_EXECUTABLE"})
	AsyncDir           = obey("ASYNC_DIR", setting{keys: "defaults.async_dir", variables: "ANSIBLE_ASYNC_DIR"})
	AskPassword        = obey("DEFAULT_ASK_PASS", setting{kind: flag, keys: "defaults.ask_pass", variables: "ANSIBLE_ASK_PASS"})
	PasswordFile       = obey("CONNECTION_PASSWORD_FILE", setting{kind: file, keys: "defaults.connection_password_file", variables: "ANSIBLE_CONNECTION_PASSWORD_FILE"})
	Become             = obey("DEFAULT_BECOME", setting{kind: flag, keys: "privilege_escalation.become", variables: "ANSIBLE_BECOME"})
	BecomeMethod       = obey("DEFAULT_BECOME_METHOD", setting{keys: "privilege_escalation.become_method", variables: "ANSIBLE_BECOME_METHOD", otherwise: "sudo"})
	BecomeUser         = obey("DEFAULT_BECOME_USER", setting{keys: "privilege_escalation.become_user", variables: "ANSIBLE_BECOME_USER", otherwise: "root"})
	BecomeExe          = obey("DEFAULT_BECOME_EXE", setting{keys: "privilege_escalation.become_exe", variables: "ANSIBLE_BECOME_EXE"})
	BecomeFlags        = obey("DEFAULT_BECOME_FLAGS", setting{keys: "privilege_escalation.become_flags", variables: "ANSIBLE_BECOME_FLAGS"})
	BecomeSameUser     = obey("BECOME_ALLOW_SAME_USER", setting{kind: flag, keys: "privilege_escalation.become_allow_same_user", variables: "ANSIBLE_BECOME_ALLOW_SAME_USER"})
	AskBecomePassword  = obey("DEFAULT_BECOME_ASK_PASS", setting{kind: flag, keys: "privilege_escalation.become_ask_pass", variables: "ANSIBLE_BECOME_ASK_PASS"})
	BecomePasswordFile = obey("BECOME_PASSWORD_FILE", setting{kind: file, keys: "defaults.become_password_file", variables: "ANSIBLE_BECOME_PASSWORD_FILE"})
	AskVaultPassword   = obey("DEFAULT_ASK_VAULT_PASS", setting{kind: flag, keys: "defaults.ask_vault_pass", variables: "ANSIBLE_ASK_VAULT_PASS"})
	VaultPasswordFile  = obey("DEFAULT_VAULT_PASSWORD_FILE", setting{kind: file, keys: "defaults.vault_password_file", variables: "ANSIBLE_VAULT_PASSWORD_FILE"})
	VaultIDs           = obey("DEFAULT_VAULT_IDENTITY_LIST", setting{kind: list, keys: "defaults.vault_identity_list", variables: "ANSIBLE_VAULT_IDENTITY_LIST"})
	FilterPlugins      = obey("DEFAULT_FILTER_PLUGIN_PATH", setting{kind: directories, keys: "defaults.filter_plugins", variables: "ANSIBLE_FILTER_PLUGINS", otherwise: pluginPath("filter")})
	TestPlugins        = obey("DEFAULT_TEST_PLUGIN_PATH", setting{kind: directories, keys: "defaults.test_plugins", variables: "ANSIBLE_TEST_PLUGINS", otherwise: pluginPath("test")})
	LookupPlugins      = obey("DEFAULT_LOOKUP_PLUGIN_PATH", setting{kind: directories, keys: "defaults.lookup_plugins", variables: "ANSIBLE_LOOKUP_PLUGINS", otherwise: pluginPath("lookup")})
	VarsPlugins        = obey("DEFAULT_VARS_PLUGIN_PATH", setting{kind: directories, keys: "defaults.vars_plugins", variables: "ANSIBLE_VARS_PLUGINS", otherwise: pluginPath("vars")})
	CallbackPlugins    = obey("DEFAULT_CALLBACK_PLUGIN_PATH", setting{kind: directories, keys: "defaults.callback_plugins", variables: "ANSIBLE_CALLBACK_PLUGINS", otherwise: pluginPath("callback")})
	ConnectionPlugins  = obey("DEFAULT_CONNECTION_PLUGIN_PATH", setting{kind: directories, keys: "defaults.connection_plugins", variables: "ANSIBLE_CONNECTION_PLUGINS", otherwise: pluginPath("connection")})
	BecomePlugins      = obey("BECOME_PLUGIN_PATH", setting{kind: directories, keys: "defaults.become_plugins", variables: "ANSIBLE_BECOME_PLUGINS", otherwise: pluginPath("become")})
	CachePlugins       = obey("DEFAULT_CACHE_PLUGIN_PATH", setting{kind: directories, keys: "defaults.cache_plugins", variables: "ANSIBLE_CACHE_PLUGINS", otherwise: pluginPath("cache")})
	StrategyPlugins    = obey("DEFAULT_STRATEGY_PLUGIN_PATH", setting{kind: directories, keys: "defaults.strategy_plugins", variables: "ANSIBLE_STRATEGY_PLUGINS", otherwise: pluginPath("strategy")})
	VarsEnabled        = obey("VARIABLE_PLUGINS_ENABLED", setting{kind: list, keys: "defaults.vars_plugins_enabled", variables: "ANSIBLE_VARS_ENABLED", otherwise: "host_group_vars"})
	ScanPythonPath     = obey("COLLECTIONS_SCAN_SYS_PATH", setting{kind: flag, keys: "defaults.collections_scan_sys_path", variables: "ANSIBLE_COLLECTIONS_SCAN_SYS_PATH", otherwise: "true"})
	ModuleIgnored      = obey("MODULE_IGNORE_EXTS", setting{kind: list, keys: "defaults.module_ignore_exts", variables: "ANSIBLE_MODULE_IGNORE_EXTS", otherwise: ".pyc,.pyo,.swp,.bak,~,.rpm,.md,.txt,.rst,.yaml,.yml,.ini"})
	ModuleFilters      = obey("PLUGIN_FILTERS_CFG", setting{kind: file, keys: "defaults.plugin_filters_cfg"})
	StdoutCallback     = obey("DEFAULT_STDOUT_CALLBACK", setting{keys: "defaults.stdout_callback", variables: "ANSIBLE_STDOUT_CALLBACK", otherwise: "default"})
	Callbacks          = obey("CALLBACKS_ENABLED", setting{kind: list, keys: "defaults.callback_whitelist defaults.callbacks_enabled", variables: "ANSIBLE_CALLBACKS_ENABLED"})
	LogPath            = obey("DEFAULT_LOG_PATH", setting{kind: file, keys: "defaults.log_path", variables: "ANSIBLE_LOG_PATH"})
	InventoryPlugins   = obey("INVENTORY_ENABLED", setting{kind: list, keys: "inventory.enable_plugins", variables: "ANSIBLE_INVENTORY_ENABLED", otherwise: "host_list,script,auto,yaml,ini,toml"})
	IgnoredEndings     = obey("INVENTORY_IGNORE_EXTS", setting{kind: list, keys: "defaults.inventory_ignore_extensions inventory.ignore_extensions", variables: "ANSIBLE_INVENTORY_IGNORE", otherwise: ".pyc,.pyo,.swp,.bak,~,.rpm,.md,.txt,.rst,.orig,.cfg,.retry"})
	IgnoredPatterns    = obey("INVENTORY_IGNORE_PATTERNS", setting{kind: list, keys: "defaults.inventory_ignore_patterns inventory.ignore_patterns", variables: "ANSIBLE_INVENTORY_IGNORE_REGEX"})
	AnyUnparsedFails   = obey("INVENTORY_ANY_UNPARSED_IS_FAILED", setting{kind: flag, keys: "inventory.any_unparsed_is_failed", variables: "ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED"})
	UnparsedWarning    = obey("INVENTORY_UNPARSED_WARNING", setting{kind: flag, keys: "inventory.inventory_unparsed_warning", variables: "ANSIBLE_INVENTORY_UNPARSED_WARNING", otherwise: "true"})
	LocalhostWarning   = obey("LOCALHOST_WARNING", setting{kind: flag, keys: "defaults.localhost_warning", variables: "ANSIBLE_LOCALHOST_WARNING", otherwise: "true"})
	GroupNames         = obey("TRANSFORM_INVALID_GROUP_CHARS", setting{keys: "defaults.force_valid_group_names", variables: "ANSIBLE_TRANSFORM_INVALID_GROUP_CHARS", otherwise: "never",
		choices: "always never ignore silently"})
	YAMLEndings = obey("YAML_FILENAME_EXTENSIONS", setting{kind: list, keys: "defaults.yaml_valid_extensions", variables: "ANSIBLE_YAML_FILENAME_EXT", otherwise: ".yml,.yaml,.json"})
	Precedence  = obey("VARIABLE_PRECEDENCE", setting{kind: list, keys: "defaults.precedence", variables: "ANSIBLE_PRECEDENCE", otherwise: "all_inventory,groups_inventory,all_plugins_inventory,all_plugins_play,groups_plugins_inventory,groups_plugins_play",
		choices: "all_inventory groups_inventory all_plugins_inventory all_plugins_play groups_plugins_inventory groups_plugins_play"})
	// The tags of i18n and debug are refused where a template has one.
	_ = obey("DEFAULT_JINJA2_EXTENSIONS", setting{kind: list, keys: "defaults.jinja2_extensions", variables: "ANSIBLE_JINJA2_EXTENSIONS",
		choices: "jinja2.ext.do jinja2.ext.loopcontrols jinja2.ext.i18n jinja2.ext.debug"})
	DuplicateKeys = obey("DUPLICATE_YAML_DICT_KEY", setting{keys: "defaults.duplicate_dict_key", variables: "ANSIBLE_DUPLICATE_YAML_DICT_KEY", otherwise: "warn",
		choices: "warn error ignore"})
	UnknownKeywordFails   = obey("INVALID_TASK_ATTRIBUTE_FAILED", setting{kind: flag, keys: "defaults.invalid_task_attribute_failed", variables: "ANSIBLE_INVALID_TASK_ATTRIBUTE_FAILED", otherwise: "true"})
	BrokenConditions      = obey("ALLOW_BROKEN_CONDITIONALS", setting{kind: flag, keys: "defaults.allow_broken_conditionals", variables: "ANSIBLE_ALLOW_BROKEN_CONDITIONALS"})
	EmbeddedTemplates     = obey("ALLOW_EMBEDDED_TEMPLATES", setting{kind: flag, keys: "defaults.allow_embedded_templates", variables: "ANSIBLE_ALLOW_EMBEDDED_TEMPLATES", otherwise: "true"})
	DebuggerSparesIgnored = obey("TASK_DEBUGGER_IGNORE_ERRORS", setting{kind: flag, keys: "defaults.task_debugger_ignore_errors", variables: "ANSIBLE_TASK_DEBUGGER_IGNORE_ERRORS", otherwise: "true"})
	FactCachePrefix       = obey("CACHE_PLUGIN_PREFIX", setting{keys: "defaults.fact_caching_prefix", variables: "ANSIBLE_CACHE_PLUGIN_PREFIX"})
	VaultIDMatch          = obey("DEFAULT_VAULT_ID_MATCH", setting{keys: "defaults.vault_id_match", variables: "ANSIBLE_VAULT_ID_MATCH"})
	VaultIdentity         = obey("DEFAULT_VAULT_IDENTITY", setting{keys: "defaults.vault_identity", variables: "ANSIBLE_VAULT_IDENTITY", otherwise: "default"})
	SSHAgent              = obey("SSH_AGENT", setting{keys: "connection.ssh_agent", variables: "ANSIBLE_SSH_AGENT", otherwise: "none"})
	StrictUTF8            = obey("MODULE_STRICT_UTF8_RESPONSE", setting{kind: flag, keys: "defaults.module_strict_utf8_response", variables: "ANSIBLE_MODULE_STRICT_UTF8_RESPONSE", otherwise: "true"})
	NoSyslog              = obey("DEFAULT_NO_TARGET_SYSLOG", setting{kind: flag, keys: "defaults.no_target_syslog", variables: "ANSIBLE_NO_TARGET_SYSLOG"})
	SyslogFacility        = obey("DEFAULT_SYSLOG_FACILITY", setting{keys: "defaults.syslog_facility", variables: "ANSIBLE_SYSLOG_FACILITY", otherwise: "LOG_USER"})
	SyslogInfo            = obey("TARGET_LOG_INFO", setting{keys: "defaults.target_log_info", variables: "ANSIBLE_TARGET_LOG_INFO"})
	SELinuxSpecial        = obey("DEFAULT_SELINUX_SPECIAL_FS", setting{kind: list, keys: "selinux.special_context_filesystems", variables: "ANSIBLE_SELINUX_SPECIAL_FS", otherwise: "fuse,nfs,vboxsf,ramfs,9p,vfat"})
	ResultFormat          = obey("default result_format", setting{keys: "defaults.callback_result_format", variables: "ANSIBLE_CALLBACK_RESULT_FORMAT", otherwise: "json",
		choices: "json yaml"})
	ProfileLimit = obey("profile_tasks output_limit", setting{keys: "callback_profile_tasks.task_output_limit", variables: "PROFILE_TASKS_TASK_OUTPUT_LIMIT", otherwise: "20"})
	ProfileOrder = obey("profile_tasks sort_order", setting{keys: "callback_profile_tasks.sort_order", variables: "PROFILE_TASKS_SORT_ORDER", otherwise: "descending",
		choices: "descending ascending none"})
	ProfileSummaryOnly   = obey("profile_tasks summary_only", setting{kind: flag, keys: "callback_profile_tasks.summary_only", variables: "PROFILE_TASKS_SUMMARY_ONLY"})
	YAMLInventoryEndings = obey("yaml yaml_extensions", setting{kind: list, keys: "defaults.yaml_valid_extensions inventory_plugin_yaml.yaml_valid_extensions", variables: "ANSIBLE_YAML_FILENAME_EXT ANSIBLE_INVENTORY_PLUGIN_EXTS", otherwise: ".yaml,.yml,.json"})
	ScriptStderr         = obey("script always_show_stderr", setting{kind: flag, keys: "inventory_plugin_script.always_show_stderr", variables: "ANSIBLE_INVENTORY_PLUGIN_SCRIPT_STDERR", otherwise: "true"})
	VarsStage            = obey("host_group_vars stage", setting{keys: "vars_host_group_vars.stage", variables: "ANSIBLE_VARS_PLUGIN_STAGE",
		choices: "all task inventory"})
	RemoteTemp    = obey("sh remote_tmp", setting{keys: "defaults.remote_tmp", variables: "ANSIBLE_REMOTE_TEMP ANSIBLE_REMOTE_TMP", otherwise: "~/.ansible/tmp"})
	SSHRetries    = obey("ssh reconnection_retries", setting{kind: number, keys: "connection.retries ssh_connection.retries", variables: "ANSIBLE_SSH_RETRIES", otherwise: "0"})
	PKCS11        = obey("ssh pkcs11_provider", setting{keys: "ssh_connection.pkcs11_provider", variables: "ANSIBLE_PKCS11_PROVIDER"})
	SudoDirectory = obey("sudo sudo_chdir", setting{keys: "sudo_become_plugin.chdir", variables: "ANSIBLE_SUDO_CHDIR"})
)
