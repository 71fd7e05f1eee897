package backupcmd

import (
	"bytes"
	"encoding/json"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"majordomo/internal/backup"
	"majordomo/internal/backup/control"
	"majordomo/internal/cli/command"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// expect runs `majordomo backup`, and checks its status and that its output or error holds a text.
func expect(t *testing.T, status int, text, args string) string {
	t.Helper()
	var out bytes.Buffer
	cmd := Command()
	cmd.SilenceUsage = true
	cmd.SetArgs(strings.Fields(args))
	cmd.SetOut(&out)
	cmd.SetErr(&out)
	if got := command.ExitStatus(cmd.ExecuteContext(t.Context())); got != status || !strings.Contains(out.String(), text) {
		t.Fatalf("backup %s: status %d, want %d and %q:\n%s", args, got, status, text, &out)
	}
	return out.String()
}

func write(t *testing.T, name, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(name), 0o755))
	must(t, os.WriteFile(name, []byte(content), 0o600))
}

func TestLifeOfAStore(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "home/jobs/app/config.xml", "<project/>")
	write(t, "home/secrets/master.key", "key")
	expect(t, 0, "Pass --key-file", "create --home home --store store")
	expect(t, 0, "Nothing has changed since snapshot 2", "create --home home --store store")

	// As Notepad saves it.
	write(t, "key.txt", "\ufeff# a comment\r\n"+strings.TrimSpace(expect(t, 0, "AGE-SECRET-KEY-1", "key"))+"\r\n")
	write(t, "home/jobs/lib/config.xml", "<project/>")
	expect(t, 0, "Took snapshot 3 (3 files", "create --home home --store store --key-file key.txt --encrypt")
	expect(t, 0, "complete, encrypted", "list --store store")
	var listed []backup.Snapshot
	must(t, json.Unmarshal([]byte(expect(t, 0, "", "list --store store -o json")), &listed))
	if len(listed) != 2 || listed[0].ID != 3 {
		t.Errorf("listed %+v", listed)
	}
	expect(t, 0, "Sound snapshots: 2 of 2", "verify --store store --key-file key.txt")

	expect(t, 1, "--key-file", "restore --home copy --store store")
	expect(t, 0, "(1 file, 10 B)", "restore --home copy --store store --key-file key.txt --job lib")
	expect(t, 0, "Restored snapshot 3", "restore --home copy --store store --key-file key.txt")
	write(t, "copy/jobs/app/config.xml", "<edited/>")
	expect(t, 0, "Pass --overwrite", "restore --home copy --store store --snapshot 2")
	expect(t, 1, "snapshot 9 was not found", "restore --home copy --store store --snapshot 9")

	write(t, "store/log/000000000003.json", "{")
	expect(t, 1, "Sound snapshots: 1 of 2", "verify --store store")
	expect(t, 0, "Passed over as damaged", "restore --home other --store store")
}

func TestMistakes(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "home/jobs/app/config.xml", "<project/>")
	write(t, "bad-key.txt", "AGE-SECRET-KEY-1NOTAKEY")
	expect(t, 0, "Took snapshot", "create --home home --store owned --owner ci/main")
	expect(t, 1, "--owner", "create --home home --store owned")
	expect(t, 1, "another Jenkins", "restore --home copy --store owned --owner ci/other")
	expect(t, 1, "has no jobs directory", "create --home typo --store store")
	expect(t, 1, "does not exist", "list --store store")
	expect(t, 2, "NAME", "list")
	expect(t, 2, "--home", "restore --store owned")
	expect(t, 2, "does not go with a NAME", "list example --store owned")
	expect(t, 2, "AWS_ENDPOINT_URL", "list --store http://127.0.0.1/bucket")
	expect(t, 2, "--key-file", "create --home home --store store --encrypt")
	expect(t, 2, "--keep-last", "create --home home --store store --keep-last 0")
	for _, args := range []string{"list --store s3://id:HUSH/x@bucket", "list --store owned --key-file AGE-SECRET-KEY-1HUSH"} {
		if output := expect(t, 2, "takes", args); strings.Contains(output, "HUSH") {
			t.Errorf("the secret is in %q", output)
		}
	}
	expect(t, 2, "--job is empty", "restore --home home --store owned --job=")
	if output := expect(t, 1, "one age identity", "list --store owned --key-file bad-key.txt"); strings.Contains(output, "NOTAKEY") {
		t.Error("the error quotes the key")
	}
}

func TestThroughTheControlPort(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "home/jobs/app/config.xml", "<project/>")
	store, err := backup.Open(backup.Options{Dir: "store"})
	must(t, err)
	server := httptest.NewServer(control.Handler(local{Store: store, home: "home"}))
	defer server.Close()
	client := &control.Client{HTTP: server.Client(), URL: server.URL, Header: map[string][]string{}}

	created, err := client.Create(t.Context())
	must(t, err)
	listed, err := client.List(t.Context())
	must(t, err)
	verified, err := client.Verify(t.Context())
	must(t, err)
	if len(listed) != 1 || listed[0] != created.Snapshot || verified.Snapshots[0] != created.Snapshot {
		t.Errorf("created %+v, listed %+v, verified %+v", created, listed, verified)
	}
	if _, err := client.Restore(t.Context(), control.RestoreRequest{Job: "none"}); err == nil || !strings.Contains(err.Error(), `"none" was not found`) {
		t.Errorf("restoring an unknown job: %v", err)
	}
}
