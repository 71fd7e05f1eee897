package supervisor

import (
	"errors"
	"io"
	"os"
	"path/filepath"
)

// Custom commands call init.sh before they start Jenkins.
const initScript = "#!/bin/sh\n# The supervisor has prepared the home already.\n"

// Install copies the running program into dir, for a container of another image to run.
func Install(dir string) error {
	self, err := os.Open("/proc/self/exe")
	if err != nil {
		return err
	}
	defer self.Close()
	const anyUserRuns = 0o755
	copied, err := os.OpenFile(filepath.Join(dir, "supervisor"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, anyUserRuns)
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, self)
	return errors.Join(err, copied.Close(), os.WriteFile(filepath.Join(dir, "init.sh"), []byte(initScript), anyUserRuns))
}
