package supervisor

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// checkpoint holds Jenkins' global settings as they were before a change. CasC cannot undo a setting,
// so going back means putting these files back while no JVM runs.
type checkpoint map[string][]byte

func takeCheckpoint(home string) (checkpoint, error) {
	entries, err := os.ReadDir(home)
	saved := checkpoint{}
	for _, entry := range entries {
		name := entry.Name()
		// The queue and the list of running Pipelines are history, not settings.
		if !entry.Type().IsRegular() || filepath.Ext(name) != ".xml" || name == "queue.xml" || strings.Contains(name, "FlowExecutionList") {
			continue
		}
		content, readErr := os.ReadFile(filepath.Join(home, name))
		saved[name], err = content, errors.Join(err, readErr)
	}
	return saved, err
}

func (c checkpoint) restore(home string) error {
	now, err := takeCheckpoint(home)
	for name := range now {
		if _, existed := c[name]; !existed {
			err = errors.Join(err, os.Remove(filepath.Join(home, name)))
		}
	}
	for name, content := range c {
		if !bytes.Equal(now[name], content) {
			err = errors.Join(err, os.WriteFile(filepath.Join(home, name), content, 0o600))
		}
	}
	return err
}
