package plugins

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
)

func only(variable, value string) func(string) string {
	return func(name string) string { return map[string]string{variable: value}[name] }
}

func TestAMalformedLocationIsRefusedUnquoted(t *testing.T) {
	for _, variable := range []string{"JENKINS_UC", "JENKINS_PLUGIN_INFO", "JENKINS_UC_DOWNLOAD"} {
		for _, value := range []string{
			"https://u:hush/x@mirror.test", "https://u:12/hush@mirror.test", "https://u:12#hush@mirror.test",
			"u:hush@mirror.test", "//u:hush@mirror.test", "ftp://u:hush@mirror.test", "mirror.test/hush", "https:///hush",
		} {
			_, err := New(Options{Getenv: only(variable, value)})
			if reason, _ := Refusal(err); reason != InvalidRequest || !strings.HasPrefix(err.Error(), variable+" ") || strings.Contains(err.Error(), "hush") {
				t.Errorf("%s=%s: %v", variable, value, err)
			}
		}
	}
}

func TestOnlyAMirrorMayLackTheIndex(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }))
	defer server.Close()
	for centre, tolerated := range map[string]bool{"": false, officialCentre + "/stable": false, server.URL: true} {
		in := must(New(Options{Getenv: only("JENKINS_UC", centre), CacheDir: t.TempDir()}))
		in.endpoints.history = []string{server.URL + "/" + historyFile}
		if err := (&catalog{in: in}).loadHistory(t.Context()); errors.Is(err, statusError(http.StatusForbidden)) == tolerated {
			t.Errorf("JENKINS_UC=%s: %v", centre, err)
		}
	}
}

func TestAMirrorOnDiskNamesNoOtherHost(t *testing.T) {
	const listed = "https://updates.invalid/a.hpi"
	dir := t.TempDir()
	for metadataOnly, want := range map[bool]string{false: filepath.Join(dir, "download", "plugins") + "/a/1/a.hpi", true: listed} {
		in := must(New(Options{Getenv: only("JENKINS_UC", "file://"+dir), MetadataOnly: metadataOnly}))
		if got := in.endpoints.archive("a", "1", listed); len(got) != 1 || got[0] != want {
			t.Errorf("MetadataOnly %v: got %v, want %s", metadataOnly, got, want)
		}
	}
}
