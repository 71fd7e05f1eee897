package plugins

import (
	"strings"
	"testing"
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
