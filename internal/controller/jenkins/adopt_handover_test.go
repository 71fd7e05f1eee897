package jenkins

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"majordomo/test/machine"
)

// The takeover's end-to-end tests have a sidecar with zstd. Its older images have only gzip.
func TestHandoverWithoutZstd(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the script needs GNU tar")
	}
	programs, home, claim := t.TempDir(), t.TempDir(), t.TempDir()
	for _, name := range strings.Fields("tar gzip sync mv rm") {
		if err := os.Symlink(machine.Tool(t, name), filepath.Join(programs, name)); err != nil {
			t.Fatal(err)
		}
	}
	bash := func(path, script string, args ...string) string {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), machine.Tool(t, "bash"), append([]string{"-ec", script, "test"}, args...)...)
		cmd.Env = []string{"PATH=" + path, "JENKINS_HOME=" + home, "BACKUP_DIR=" + claim}
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		return strings.Join(strings.Fields(string(output)), " ")
	}
	bash(os.Getenv("PATH"), `mkdir -p "$BACKUP_DIR/store" "$JENKINS_HOME"/jobs/a/{workspace,builds}; cd "$JENKINS_HOME"
		touch jobs/a/{config.xml,workspace/source,builds/workspace.zip} queue.xml secret.key`)
	bash(programs, handoverScript, "store", "7", queueFile)

	const want = "7.tar.gz store.before-7 jobs/a/builds/workspace.zip jobs/a/config.xml queue.xml"
	if got := bash(os.Getenv("PATH"), `cd "$BACKUP_DIR"; ls -A; tar -tzf 7.tar.gz | grep -v '/$' | sort`); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
