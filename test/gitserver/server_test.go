package gitserver_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"majordomo/test/gitserver"
	"majordomo/test/machine"
)

func TestGitClonesOnlyWithCredentials(t *testing.T) {
	machine.Tool(t, "ssh")
	server := gitserver.Start(t, "127.0.0.1")
	server.Commit(map[string]string{"jobs/a.jenkins": "text"})
	folder := t.TempDir()
	for name, text := range map[string]string{"ca": server.CA, "key": server.PrivateKey, "hosts": server.KnownHosts} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	login := func(url string) string {
		return strings.Replace(url, "://", "://"+server.Username+":"+server.Password+"@", 1)
	}
	const ssh = "GIT_SSH_COMMAND=ssh -F none -o BatchMode=yes -o UserKnownHostsFile=hosts -o IdentitiesOnly=yes -i "
	for _, test := range []struct {
		name, url, env string
		works          bool
	}{
		{"public", server.URL, "", true},
		{"password", login(server.PrivateURL), "", true},
		{"no password", server.PrivateURL, "", false},
		{"TLS", login(server.TLSURL), "GIT_SSL_CAINFO=" + folder + "/ca", true},
		{"untrusted TLS", login(server.TLSURL), "", false},
		{"SSH", server.SSHURL, ssh + "key", true},
		{"no SSH key", server.SSHURL, ssh + "none", false},
	} {
		t.Run(test.name, func(t *testing.T) {
			target := t.TempDir()
			clone := exec.Command("git", "clone", test.url, target)
			clone.Dir, clone.Env = folder, []string{"PATH=" + os.Getenv("PATH"), "GIT_TERMINAL_PROMPT=0", test.env}
			output, _ := clone.CombinedOutput()
			text, _ := os.ReadFile(filepath.Join(target, "jobs", "a.jenkins"))
			if (string(text) == "text") != test.works {
				t.Errorf("cloned %q, want success = %v\n%s", text, test.works, output)
			}
		})
	}
}
