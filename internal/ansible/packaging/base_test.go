package packaging_test

import (
	"debug/elf"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"majordomo/internal/ansible/packaging"
	"majordomo/internal/image"
	"majordomo/test/ansible/rig"
	"majordomo/test/machine"
)

// TestStageHasTheTargetsWheels has pip fetch the packages, for arm64 whatever this machine is.
func TestStageHasTheTargetsWheels(t *testing.T) {
	machine.Require(t, "MAJORDOMO_SLOW")
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ansible := rig.Need(t, "current")
	stage := packaging.Stage{Folder: t.TempDir(), Python: ansible.Python(), Architecture: "arm64", Collections: ansible.Collections[:1]}
	minor, err := packaging.PythonVersion(t.Context(), stage.Python)
	check(err)
	empty := filepath.Join(t.TempDir(), "empty")
	check(os.WriteFile(empty, nil, 0o600))
	library, err := image.UncompressedLayer(image.File{Path: "/usr/local/lib/python" + minor + "/os.py", From: empty})
	check(err)
	python, err := image.Base(t.Context(), "scratch", stage.Architecture)
	check(err)
	python, err = image.Build(python, func(*v1.Config) {}, library)
	check(err)
	check(stage.Fill(t.Context(), python))

	var binaries []string
	check(filepath.WalkDir(stage.Folder, func(path string, _ fs.DirEntry, err error) error {
		if binary, notOne := elf.Open(path); notOne == nil {
			defer binary.Close()
			if binaries = append(binaries, filepath.Base(path)); binary.Machine != elf.EM_AARCH64 {
				t.Errorf("%s is for %v", path, binary.Machine)
			}
		}
		return err
	}))
	for _, name := range []string{"_yaml.", "_speedups.", "_rust."} { // of PyYAML, MarkupSafe and cryptography
		if !strings.Contains(strings.Join(binaries, " "), name) {
			t.Errorf("no %s among %v", name, binaries)
		}
	}
}
