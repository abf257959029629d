package runner

import (
	"context"
	"slices"

	"playhead/runner/event"
	"playhead/runner/internal/config"
	"playhead/runner/internal/foreign"
	"playhead/runner/lib/fqcn"
)

// Reports is the files that the operator's configuration asks a run to write.
type Reports struct {
	LogPath string
	JUnit   bool
}

// ReadReports reads the configuration as a run with these options would.
func ReadReports(o Options) (Reports, error) {
	settings, err := o.configure()
	if err != nil {
		return Reports{}, err
	}
	return Reports{LogPath: settings.Path(config.LogPath), JUnit: isEnabled(settings, "junit")}, nil
}

// CallbackPrints reports whether a plugin would print a run with these options, if it may.
func CallbackPrints(o Options) bool {
	settings, err := o.configure()
	return err == nil && o.Undo == nil && foreign.StdoutCallback(settings) != "" && foreign.AnsibleIsInstalled()
}

// printStyle is what the configured callbacks add to plain output.
func printStyle(settings *config.Config) event.Style {
	style := event.Style{
		YAML:  settings.Text(config.ResultFormat) == "yaml" || fqcn.Base(settings.Text(config.StdoutCallback)) == "yaml",
		Timer: isEnabled(settings, "timer"), FailuresToStderr: settings.Flag(config.FailuresToStderr),
	}
	if isEnabled(settings, "profile_tasks") {
		style.Profile, style.ProfileLimit = event.Order(settings.Text(config.ProfileOrder)), settings.Number(config.ProfileLimit)
		style.ProfileSummaryOnly = settings.Flag(config.ProfileSummaryOnly)
	}
	return style
}

func isEnabled(settings *config.Config, callback string) bool {
	return slices.ContainsFunc(settings.List(config.Callbacks), func(name string) bool { return fqcn.Base(name) == callback })
}

// DescribeAnsible gives the release of ansible-core that playhead stands in for, and the ansible.cfg in force or "".
func DescribeAnsible() (version, configFile string) {
	settings, err := new(Options).configure()
	if err != nil {
		settings = config.Defaults() // a run reports it
	}
	bridge := foreign.New(context.Background(), foreign.Options{Config: settings})
	return bridge.Installation().Version, settings.File
}
