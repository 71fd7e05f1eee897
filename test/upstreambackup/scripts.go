// Package upstreambackup runs the Jenkins Operator's backup scripts outside a container.
package upstreambackup

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Scripts is a folder with a copy of upstream's backup/pvc/bin.
type Scripts string

// Copy copies the scripts with two paths changed: they log to process 1, which outside a container
// is not theirs, and they keep their locks in /tmp.
func Copy(from, to string) (Scripts, error) {
	paths := strings.NewReplacer("/proc/1/fd/1", "/dev/null", "/proc/1/fd/2", "/dev/stderr", "/tmp/_", to+"/_")
	for _, name := range []string{"backup.sh", "restore.sh", "utils.sh"} {
		script, err := os.ReadFile(filepath.Join(from, name))
		if err == nil {
			err = os.WriteFile(filepath.Join(to, name), []byte(paths.Replace(string(script))), 0o600)
		}
		if err != nil {
			return "", err
		}
	}
	return Scripts(to), nil
}

// Command prepares backup.sh or restore.sh for the archive of the given number.
func (s Scripts) Command(ctx context.Context, script, home, archives string, number int) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "bash", filepath.Join(string(s), script), fmt.Sprint(number))
	cmd.Env = append(os.Environ(), "BACKUP_DIR="+archives, "JENKINS_HOME="+home)
	return cmd
}
