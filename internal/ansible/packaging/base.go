// Package packaging builds the base image of Ansible operators, and operators' images on it, with no container engine.
package packaging

import (
	"archive/tar"
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"

	"majordomo/internal/image"
	"majordomo/internal/version"
)

// Requirements are the base image's Python packages, as pip reads them.
//
//go:embed requirements.txt
var Requirements string

var baseCollections = []string{"kubernetes.core:5.4.1", "operator_sdk.util:0.5.0"}

const (
	home    = "/opt/ansible"
	userID  = 1001
	program = "/usr/local/bin/ansible-operator"
)

// BaseName is where this release's base image is published: beside the manager's.
func BaseName() string { return path.Dir(version.Image) + "/ansible-operator:" + version.Version }

// A Stage gathers, in a folder, what the base image adds to an image that has Python in /usr/local.
type Stage struct {
	Folder string
	// Python is this machine's. It compiles the image's modules, so the two have one minor version.
	Python       string
	Architecture string
	// Collections are folders that hold ansible_collections. With none, ansible-galaxy fetches them.
	Collections []string
}

// PythonVersion returns the major and minor version of an interpreter.
func PythonVersion(ctx context.Context, python string) (string, error) {
	output, err := run(ctx, nil, python, "-c", "import sysconfig; print(sysconfig.get_python_version())")
	return strings.TrimSpace(output), err
}

// Fill does the slow work. Its folder can be kept for as long as Requirements and the Python image stay the same.
func (s Stage) Fill(ctx context.Context, pythonImage v1.Image) error {
	minor, err := PythonVersion(ctx, s.Python)
	if err != nil {
		return err
	}
	library := "usr/local/lib/python" + minor
	sources, err := s.extract(pythonImage, library)
	if err != nil {
		return err
	}
	if len(sources) == 0 {
		return fmt.Errorf("the image to build on has no /%s; use python:%s-slim, or another Python on this machine", library, minor)
	}
	packages := filepath.Join(s.Folder, library, "site-packages")
	if err := errors.Join(s.installPackages(ctx, packages), s.installCollections(ctx)); err != nil {
		return err
	}
	// The operator's user cannot write these, and files in a layer have no times to check them by.
	if _, err := run(ctx, nil, s.Python, "-m", "compileall", "-qf", "-j0", "--invalidation-mode=unchecked-hash", "-s", s.Folder, "-p", "/", filepath.Join(s.Folder, library)); err != nil {
		return err
	}
	for _, source := range sources {
		err = errors.Join(err, os.Remove(source))
	}
	return err
}

// extract copies out the standard library, to compile it, and the list of users, to add ours.
func (s Stage) extract(pythonImage v1.Image, library string) (sources []string, err error) {
	content := mutate.Extract(pythonImage)
	defer content.Close()
	var users []byte
	for archive := tar.NewReader(content); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		name := path.Clean("/" + header.Name)[1:]
		switch {
		case name == "etc/passwd":
			users, err = io.ReadAll(archive)
		case header.Typeflag == tar.TypeReg && strings.HasPrefix(name, library+"/") && path.Ext(name) == ".py" && !strings.Contains(name, "/site-packages/"):
			var text []byte
			if text, err = io.ReadAll(archive); err == nil {
				sources, err = append(sources, filepath.Join(s.Folder, name)), s.write(name, string(text), 0o644)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return sources, errors.Join(
		s.write("etc/passwd", fmt.Sprintf("%sansible:x:%d:0:ansible:%s:/sbin/nologin\n", users, userID, home), 0o644),
		s.write("etc/ansible/hosts", "localhost ansible_connection=local\n", 0o644),
		s.write("etc/ansible/ansible.cfg", "[defaults]\nroles_path = "+home+"/roles\n", 0o644),
	)
}

func (s Stage) installPackages(ctx context.Context, packages string) error {
	machine := cmp.Or(map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[s.Architecture], s.Architecture)
	arguments := []string{"-m", "pip", "install", "--quiet", "--no-compile", "--only-binary=:all:", "--target", packages}
	for _, platform := range []string{"manylinux2014_", "manylinux_2_28_"} {
		arguments = append(arguments, "--platform", platform+machine)
	}
	for line := range strings.Lines(Requirements) {
		if !strings.HasPrefix(line, "#") {
			arguments = append(arguments, strings.TrimSpace(line))
		}
	}
	if _, err := run(ctx, nil, s.Python, arguments...); err != nil {
		return err
	}
	// pip points each script at this machine's Python.
	scripts, err := filepath.Glob(filepath.Join(packages, "bin", "ansible*"))
	for _, script := range scripts {
		text, readErr := os.ReadFile(script)
		_, body, _ := strings.Cut(string(text), "\n")
		err = errors.Join(err, readErr, s.write("usr/local/bin/"+filepath.Base(script), "#!/usr/local/bin/python3\n"+body, 0o755))
	}
	return errors.Join(err, os.RemoveAll(filepath.Join(packages, "bin")), os.RemoveAll(filepath.Join(packages, "ansible_test")),
		os.RemoveAll(filepath.Join(s.Folder, "usr/local/bin/ansible-test")))
}

func (s Stage) installCollections(ctx context.Context) error {
	target := filepath.Join(s.Folder, "usr/share/ansible/collections")
	if len(s.Collections) == 0 {
		return galaxy(ctx, target, baseCollections...)
	}
	return copyCollections(s.Collections, target)
}

func (s Stage) write(name, content string, mode os.FileMode) error {
	file := filepath.Join(s.Folder, name)
	return errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(content), mode))
}

// Image puts a filled stage and the ansible-operator program on the Python image. The home belongs to
// group 0, which any user that OpenShift picks is in.
func (s Stage) Image(pythonImage v1.Image, programFile string, pack image.Packer) (v1.Image, error) {
	files := []image.File{{Path: "/usr", From: filepath.Join(s.Folder, "usr")}, {Path: "/etc", From: filepath.Join(s.Folder, "etc")}}
	for _, folder := range []string{home, home + "/.ansible", home + "/.ansible/tmp"} {
		files = append(files, image.File{Path: folder, Mode: 0o775, UID: userID})
	}
	ansible, err := pack(files...)
	if err != nil {
		return nil, err
	}
	operator, err := pack(image.File{Path: program, From: programFile, Mode: 0o755}, image.File{Path: "/usr/local/bin/ao-logs", Link: "ansible-operator"})
	if err != nil {
		return nil, err
	}
	return image.Build(pythonImage, func(config *v1.Config) {
		config.User, config.WorkingDir = fmt.Sprint(userID), home
		config.Env = append(config.Env, "HOME="+home, "USER_NAME=ansible", fmt.Sprint("USER_UID=", userID), "LANG=C.UTF-8")
		config.Entrypoint, config.Cmd = []string{program, "run", "--watches-file=./watches.yaml"}, nil
	}, ansible, operator)
}

func run(ctx context.Context, environment []string, name string, arguments ...string) (string, error) {
	command := exec.CommandContext(ctx, name, arguments...)
	command.Env = append(os.Environ(), environment...)
	output, err := command.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w\n%s", name, strings.Join(arguments[:2], " "), err, output)
	}
	return string(output), nil
}
