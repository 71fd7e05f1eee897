// Package rig starts Ansible operators, ours or upstream's, for tests and the benchmark.
package rig

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"majordomo/test/machine"
)

// An Ansible is a virtual environment with ansible-core, and folders of collections.
type Ansible struct {
	Environment string
	Collections []string
}

// Installed returns one of those that `make tools` installs: "current" or "next".
// ANSIBLE_TEST_COLLECTIONS adds collections that PyPI lacks, such as operator_sdk.util.
func Installed(name string) Ansible {
	environment, _ := filepath.EvalSymlinks(machine.Cache("ansible", name))
	return Ansible{environment, append([]string{machine.Cache("ansible", "collections")}, filepath.SplitList(machine.Setting("ANSIBLE_TEST_COLLECTIONS"))...)}
}

// Need is Installed for a test, which it skips if Ansible is absent.
func Need(t testing.TB, name string) Ansible {
	t.Helper()
	ansible := Installed(name)
	if ansible.Environment == "" {
		t.Skip("Ansible is not installed: run `make tools`")
	}
	return ansible
}

// Python is the environment's interpreter.
func (a Ansible) Python() string { return filepath.Join(a.Environment, "bin", "python3") }

// Has reports whether a collection, such as operator_sdk.util, is installed.
func (a Ansible) Has(collection string) bool {
	for _, root := range a.Collections {
		if _, err := os.Stat(filepath.Join(root, "ansible_collections", strings.ReplaceAll(collection, ".", "/"))); err == nil {
			return true
		}
	}
	return false
}

// Variables make a process use this Ansible.
func (a Ansible) Variables() []string {
	return []string{
		"PATH=" + filepath.Join(a.Environment, "bin") + ":" + os.Getenv("PATH"),
		"VIRTUAL_ENV=" + a.Environment,
		"ANSIBLE_COLLECTIONS_PATH=" + strings.Join(a.Collections, ":"),
		"ANSIBLE_GATHERING=explicit",
		"LC_ALL=C.UTF-8",
	}
}

// Peers is a folder that holds upstream's program as ansible-operator, a virtual environment for it
// as venv, its collections in collections, and public operators' repositories in sources.
type Peers string

// Program is upstream's ansible-operator.
func (p Peers) Program() string { return filepath.Join(string(p), "ansible-operator") }

// Ansible has ansible-runner too, which upstream's program starts.
func (p Peers) Ansible() Ansible {
	environment, _ := filepath.EvalSymlinks(filepath.Join(string(p), "venv"))
	return Ansible{environment, []string{filepath.Join(string(p), "collections")}}
}

const patience = 10 * time.Minute

// Eventually waits until a condition holds. Its deadline is long, for busy machines.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(min(10*time.Millisecond+time.Since(start)/20, 250*time.Millisecond)) {
		if time.Since(start) > patience {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
