package plugins

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

func drawLock(t *rapid.T) *Lock {
	lock := &Lock{Core: "2.500", Latest: rapid.Bool().Draw(t, "latest"), Skip: rapid.Bool().Draw(t, "skip")}
	if lock.RefuseAffected = rapid.Bool().Draw(t, "refuse"); lock.RefuseAffected {
		lock.IgnoredWarnings = rapid.SampledFrom([][]string{nil, {"A-1", "B-2"}}).Draw(t, "ignored")
	}
	names := rapid.SliceOfDistinct(rapid.StringMatching(`[a-zA-Z][a-z_-]{0,5}`), rapid.ID).Draw(t, "names")
	for _, name := range slices.Sorted(slices.Values(names)) {
		plugin := Locked{
			Name: name, Version: rapid.StringMatching(`[0-9][0-9v._+-]{0,8}`).Draw(t, "version"),
			SHA256:    rapid.StringMatching(`[0-9a-f]{64}`).Draw(t, "checksum"),
			From:      rapid.SampledFrom([]Origin{"", FromImage, FromWAR}).Draw(t, "from"),
			listedURL: rapid.SampledFrom([]string{"", "https://example.com/x.hpi?a=b#c"}).Draw(t, "listed"),
		}
		lock.Plugins = append(lock.Plugins, plugin)
		wants := []Want{{}, {Name: name}, {Name: name, Version: plugin.Version}, {Name: name, URL: "http://example.com:8/p.hpi#x"}}
		if want := rapid.SampledFrom(wants).Draw(t, "want"); want.Name != "" {
			lock.Wants = append(lock.Wants, want)
		}
	}
	return lock
}

func TestALockSurvivesItsTextForm(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		lock := drawLock(t)
		text := lock.String()
		for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", " \r\n")} {
			parsed, err := ParseLock(saved)
			if diff := cmp.Diff(lock, parsed, cmp.AllowUnexported(Locked{})); err != nil || diff != "" {
				t.Fatalf("error %v, difference %s", err, diff)
			}
		}
		if pins, err := ParseWants(strings.NewReader(text)); err != nil || len(pins) != len(lock.Plugins) {
			t.Errorf("as a plugins.txt it has %d pins, error %v", len(pins), err)
		}
		if _, err := ParseLock(text[:rapid.IntRange(0, len(text)-2).Draw(t, "cut")]); !isRefusal(err) {
			t.Errorf("a lock that was cut short gave %v", err)
		}
	})
}

func TestBadLocks(t *testing.T) {
	line := "a:1 # sha256=" + strings.Repeat("0", 64) + "\n"
	for text, phrase := range map[string]string{
		"# majordomo plugin lock 2\n":                                                "upgrade",
		"# majordomo plugin lock 1\n# core 2.1\na:1\n":                               "line 3",
		"# majordomo plugin lock 1\n# core 2.1\n../" + line:                          "not a plugin name",
		"# majordomo plugin lock 1\n# core 2.1\n" + line + line + "# total 2\n":      "a twice",
		"# majordomo plugin lock 1\n# core 2.1\n# want a:2\n" + line + "# total 1\n": "lacks a 2",
	} {
		if _, err := ParseLock(text); !isRefusal(err) || !strings.Contains(err.Error(), phrase) {
			t.Errorf("%q gave %v, want %q", text, err, phrase)
		}
	}
	if _, err := ParseLock("git:1\n"); !errors.Is(err, ErrNotLock) {
		t.Errorf("a plugins.txt gave %v", err)
	}
}

func TestPluginListsAsPeopleSaveThem(t *testing.T) {
	const text = "# base\r\n git : 0.20 # why\r\n\r\nown::https://example.com:8443/own.hpi\r\nshort:https://example.com/s.hpi\r\nlast:latest"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	want := []Want{{"git", "0.20", ""}, {"own", "", "https://example.com:8443/own.hpi"}, {"short", "", "https://example.com/s.hpi"}, {"last", "latest", ""}}
	for _, saved := range []string{text, "\ufeff" + text, wide} {
		if got, err := ParseWants(strings.NewReader(saved)); err != nil || !slices.Equal(got, want) {
			t.Errorf("got %v, error %v", got, err)
		}
	}
	for _, bad := range []string{"git 5.9.0", "git:1,2", "../git", "git:1:ftp://example.com/git.hpi", "git:>=1"} {
		if _, err := ParseWants(strings.NewReader("ok\n" + bad)); !isRefusal(err) || !strings.Contains(err.Error(), "line 2") {
			t.Errorf("%q gave %v", bad, err)
		}
	}
	if _, err := ParseWants(strings.NewReader(strings.Repeat("a\n", maxWants+1))); !isRefusal(err) {
		t.Errorf("too many plugins gave %v", err)
	}
}
