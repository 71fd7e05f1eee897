package plugins

import (
	"bytes"
	"crypto/sha512"
	"net/url"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

func FuzzALockThatOpensIsWrittenBackTheSame(f *testing.F) {
	f.Add((&Lock{Core: "2.500", Latest: true, Plugins: []Locked{{Name: "git", Version: "5.9.0", SHA256: strings.Repeat("a", 64)}}}).String())
	f.Add("git:5.9.0\r\n# note\n")
	f.Fuzz(func(t *testing.T, text string) {
		lock, err := ParseLock(text)
		if err != nil {
			return
		}
		for _, plugin := range lock.Plugins {
			if strings.ContainsAny(plugin.Name, `/\`) || strings.Trim(plugin.Name, ".") == "" {
				t.Fatalf("%q is no name for a file", plugin.Name)
			}
		}
		if again, err := ParseLock(lock.String()); err != nil || again.String() != lock.String() {
			t.Fatalf("%q became %q, and then %v, error %v", text, lock, again, err)
		}
	})
}

func FuzzWantedNamesAreFileNames(f *testing.F) {
	f.Add("\ufeffgit:5.9.0 # note\r\njob-dsl\na:1:https://example.com/a.hpi\nb:latest")
	f.Fuzz(func(t *testing.T, text string) {
		wants, err := ParseWants(strings.NewReader(text))
		for _, want := range wants {
			if err == nil && (strings.ContainsAny(want.Name, `/\`) || strings.Trim(want.Name, ".") == "") {
				t.Fatalf("%q is no name for a file", want.Name)
			}
		}
	})
}

func FuzzVersionsCompareBothWaysAlike(f *testing.F) {
	f.Add("1.0-beta-2", "1.0")
	f.Add("4423.vb_59f230b_ce53", "99999999999999999999.1-rc1.*")
	f.Fuzz(func(t *testing.T, a, b string) {
		x, y := ParseVersion(a), ParseVersion(b)
		if x.Compare(ParseVersion(a)) != 0 || x.Compare(y) != -y.Compare(x) {
			t.Fatalf("%q with %q gives %d, and the reverse %d", a, b, x.Compare(y), y.Compare(x))
		}
	})
}

// The scanner finds each plugin where a JSON decoder does, and digests a compact file as it is written.
func FuzzMetadataIsScannedAsItDecodes(f *testing.F) {
	f.Add(`{"core":{"version":"2"},"plugins":{"a":{"1":{},"2":[1]},"b\u00e9":null},"warnings":[]}`)
	f.Fuzz(func(t *testing.T, text string) {
		doc, err := scanDocument("f", strings.NewReader(text), &memorySpool{}, maxTierBytes)
		var members, want map[string]jsontext.Value
		if json.Unmarshal([]byte(text), &members) != nil || json.Unmarshal(members["plugins"], &want) != nil || want == nil || strings.IndexByte(text, '{') > 255 {
			return
		}
		if err != nil || len(doc.plugins) != len(want) {
			t.Fatalf("got %v, error %v", doc, err)
		}
		for name, value := range want {
			if got := must(doc.read(doc.plugins[name])); !bytes.Equal(got, value) {
				t.Errorf("%s is %s, want %s", name, got, value)
			}
		}
		compact := jsontext.Value(text)
		if sum := sha512.Sum512(compact); compact.Format() == nil && string(compact) == text && members["signature"] == nil && !bytes.Equal(sum[:], doc.writtenDigest) {
			t.Error("the digest is not the file's")
		}
	})
}

// A manifest means the same wherever its lines are folded, and names a plugin that can be a file.
func FuzzAManifestMayBeFoldedAnywhere(f *testing.F) {
	f.Add("Short-Name: a\nPlugin-Version: 1.0-SNAPSHOT (private)\nPlugin-Dependencies: b:1,c:2;resolution:=optional\n\nName: x\n", uint(80))
	f.Fuzz(func(t *testing.T, text string, at uint) {
		release, err := ReadArchive(archiveOf(t, text))
		if err != nil {
			return
		}
		if !filepath.IsLocal(archivePath(release.Name, release.Version)) || strings.Count(archivePath(release.Name, release.Version), "/") != 2 {
			t.Errorf("%+v has no safe path", release)
		}
		if at %= uint(len(text)); at == 0 || strings.ContainsAny(text[at-1:at+1], "\r\n") {
			return
		}
		if folded, err := ReadArchive(archiveOf(t, text[:at]+"\r\n "+text[at:])); !reflect.DeepEqual(folded, release) {
			t.Errorf("got %+v, error %v; want %+v", folded, err, release)
		}
	})
}

func FuzzALoginIsKeptWhole(f *testing.F) {
	f.Add("ci", "p:a:s s")
	f.Fuzz(func(t *testing.T, user, password string) {
		if strings.ContainsAny(user, ":,") || strings.Contains(password, ",") || strings.TrimSpace(password) != password {
			return
		}
		logins, err := parseLogins("other:a:b, Mirror:8443:" + user + ":" + password)
		if got := logins["mirror:8443"]; err != nil || got.String() != url.UserPassword(user, password).String() {
			t.Errorf("got %v, error %v", got, err)
		}
	})
}
