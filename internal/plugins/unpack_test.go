package plugins_test

import (
	"os"
	"path/filepath"
	"testing"

	"majordomo/internal/plugins"
	"majordomo/test/updatecenter"
)

func TestUnpackMarksOnlyWhatIsComplete(t *testing.T) {
	dir, lock := filepath.Join(t.TempDir(), "plugins"), &plugins.Lock{}
	whole := updatecenter.Jar(nil, map[string][]byte{"WEB-INF/lib/a.jar": []byte("code"), "../../outside": nil})
	for name, archive := range map[string][]byte{
		"whole":   whole,
		"old":     updatecenter.Jar(nil, map[string][]byte{"WEB-INF/classes/A.class": nil}),
		"damaged": whole[:len(whole)/2],
	} {
		write(t, filepath.Join(dir, name+".jpi"), archive)
		lock.Plugins = append(lock.Plugins, plugins.Locked{Name: name})
	}
	if err := lock.Unpack(dir); err == nil {
		t.Error("the damaged archive gave no error")
	}
	if got := names(t, filepath.Dir(dir)) + ": " + names(t, dir); got != "plugins: damaged.jpi old.jpi whole whole.jpi" {
		t.Errorf("the home holds %s", got)
	}
	if code, err := os.ReadFile(filepath.Join(dir, "whole/WEB-INF/lib/a.jar")); string(code) != "code" {
		t.Errorf("the jar holds %q: %v", code, err)
	}
	archive, _ := os.Stat(filepath.Join(dir, "whole.jpi"))
	if mark, err := os.Stat(filepath.Join(dir, "whole/.timestamp2")); err != nil || !mark.ModTime().Equal(archive.ModTime()) {
		t.Errorf("the mark does not bear the archive's time: %v", err)
	}
}
