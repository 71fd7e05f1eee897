package backup

import (
	"os"
	"os/exec"
	"regexp"
	"testing"

	"majordomo/test/machine"
)

func TestDocumentedRecoveryWithTar(t *testing.T) {
	for _, tool := range []string{"jq", "zstd", "tar", "truncate"} {
		machine.Tool(t, tool)
	}
	page, err := os.ReadFile(machine.Repository("docs", "backup-format.md"))
	must(t, err)
	f := newFixture(t)
	f.write("secrets/master.key", "left out without the key")
	for number := 1; number <= 3; number++ {
		f.addBuild("jobs/my job", number)
		f.grow("jobs/my job/builds/1/log", noise(uint64(number), 500))
		f.snapshot()
	}
	recipe := exec.CommandContext(t.Context(), "sh", "-ec", string(regexp.MustCompile("(?s)```sh\n(.*?)```").FindSubmatch(page)[1]))
	recipe.Dir, recipe.Env = t.TempDir(), append(os.Environ(), "STORE="+f.options.Dir, "KEY_FILE=")
	if output, err := recipe.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	if output, err := exec.CommandContext(t.Context(), "diff", "-r", f.path("jobs"), recipe.Dir+"/jobs").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
}
