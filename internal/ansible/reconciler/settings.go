package reconciler

import (
	"fmt"
	"strconv"
	"time"

	"github.com/go-logr/logr"
)

// MaxVerbosity is the most -v flags that a run gets.
const MaxVerbosity = 7

// Settings are a kind's, from flags, environment and watch. A resource's annotations override the first three.
type Settings struct {
	Period    time.Duration
	Verbosity int
	Artifacts int
	// PrintTasks prints the text of every task, and PrintWhole each run's whole output.
	PrintTasks, PrintWhole bool
	Timeout                time.Duration
	Concurrency            int
}

func annotation(annotations map[string]string, name string) (key, value string, found bool) {
	for _, prefix := range []string{"ansible.sdk.operatorframework.io/", "ansible.operator-sdk/"} {
		if value, found := annotations[prefix+name]; found {
			return prefix + name, value, true
		}
	}
	return "", "", false
}

func (s Settings) with(annotations map[string]string, log logr.Logger) (Settings, error) {
	count := func(name string) (int, bool) {
		key, value, found := annotation(annotations, name)
		number, err := strconv.Atoi(value)
		if found && (err != nil || number < 0) {
			log.Info("Ignoring an annotation; give a whole number, 0 or more", "annotation", key, "value", value)
			return 0, false
		}
		return number, found
	}
	if verbosity, found := count("verbosity"); found {
		s.Verbosity, s.PrintTasks = min(verbosity, MaxVerbosity), s.PrintTasks || verbosity > 0
	}
	if artifacts, found := count("max-runner-artifacts"); found {
		s.Artifacts = artifacts
	}
	if key, value, found := annotation(annotations, "reconcile-period"); found {
		var err error
		if s.Period, err = time.ParseDuration(value); err != nil {
			return s, fmt.Errorf("annotation %s: %q is not a duration; write it with a unit, such as 30s, or 0 for no periodic runs", key, value)
		}
	}
	return s, nil
}
