// Package bridge is the Groovy that runs inside Jenkins, and its Go client.
//
// The supervisor lays the bridge down with Install and starts the JVM. The bridge holds the boot until
// the supervisor has called Apply and Open, so a start and a live change take the same path.
package bridge

import (
	"embed"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// RunDirEnv tells the bridge where the supervisor lays its files.
const RunDirEnv = "MAJORDOMO_RUN_DIR"

// TokenHeader carries the token, to the bridge and to the supervisor's control port.
const TokenHeader = "X-Majordomo-Token"

// Files in the run directory.
const (
	SettingsFile = "settings.json"
	PlanFile     = "plan.json"
	// FailureFile says why the bridge itself could not start.
	FailureFile = "bridge-failure"
)

//go:embed groovy/*.groovy
var sources embed.FS

// Init scripts run by name, and the image may bring its own: ours go around them.
var initScripts = map[string]string{"hold.groovy": "00-majordomo.groovy", "start.groovy": "zzz-majordomo.groovy"}

// Settings is what the bridge needs before its first request. It reads them again at each Apply.
type Settings struct {
	Port  int    `json:"port"`
	Token string `json:"token"`
	// GuardURL takes a build pod as JSON, and answers with the pod to create or a refusal.
	GuardURL string `json:"guardURL"`
}

// Install lays the bridge down for the next start of the JVM, and sets the saved queue aside: Jenkins
// would start its builds before any init script could hold them back.
func Install(home, runDir string) error {
	initDir, classDir := filepath.Join(home, "init.groovy.d"), filepath.Join(runDir, "bridge")
	entries, err := sources.ReadDir("groovy")
	err = errors.Join(err, os.MkdirAll(initDir, 0o750), os.MkdirAll(classDir, 0o750), os.RemoveAll(filepath.Join(runDir, FailureFile)))
	for _, entry := range entries {
		target := filepath.Join(classDir, entry.Name())
		if name, isInit := initScripts[entry.Name()]; isInit {
			target = filepath.Join(initDir, name)
		}
		text, readErr := sources.ReadFile("groovy/" + entry.Name())
		err = errors.Join(err, readErr, os.WriteFile(target, text, 0o600))
	}
	return errors.Join(err, ReturnQueue(home), renameIfPresent(filepath.Join(home, "queue.xml"), filepath.Join(home, "queue.xml.held")))
}

// ReturnQueue puts back a queue that a failed start left aside.
func ReturnQueue(home string) error {
	return renameIfPresent(filepath.Join(home, "queue.xml.held"), filepath.Join(home, "queue.xml"))
}

func renameIfPresent(from, to string) error {
	if err := os.Rename(from, to); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// WriteSettings lays the settings down.
func WriteSettings(runDir string, settings Settings) error {
	return writeJSON(filepath.Join(runDir, SettingsFile), settings)
}

func writeJSON(path string, value any) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return os.WriteFile(path, encoded, 0o600)
}
