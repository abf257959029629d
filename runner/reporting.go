package runner

import (
	"slices"
	"strings"

	"playhead/runner/event"
	"playhead/runner/internal/config"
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

// printStyle is what the configured callbacks add to plain output.
func printStyle(settings *config.Config) event.Style {
	style := event.Style{
		YAML:  settings.Text(config.ResultFormat) == "yaml" || callbackName(settings.Text(config.StdoutCallback)) == "yaml",
		Timer: isEnabled(settings, "timer"),
	}
	if isEnabled(settings, "profile_tasks") {
		style.Profile, style.ProfileLimit = event.Order(settings.Text(config.ProfileOrder)), settings.Number(config.ProfileLimit)
		style.ProfileSummaryOnly = settings.Flag(config.ProfileSummaryOnly)
	}
	return style
}

func isEnabled(settings *config.Config, callback string) bool {
	return slices.ContainsFunc(settings.List(config.Callbacks), func(name string) bool { return callbackName(name) == callback })
}

// callbackName leaves out the collection.
func callbackName(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }
