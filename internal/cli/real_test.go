package cli

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"majordomo/test/controlplane"
	"majordomo/test/machine"
)

func run(t *testing.T, stdin string, args ...string) (string, error) {
	t.Helper()
	var output bytes.Buffer
	root := newRoot()
	root.SetArgs(args)
	root.SetIn(strings.NewReader(stdin))
	root.SetOut(&output)
	root.SetErr(&output)
	err := root.ExecuteContext(t.Context())
	return output.String(), err
}

// savedForms keep every line where it was, so messages must be the same too.
func savedForms(t *testing.T, text string) map[string]string {
	t.Helper()
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	if err != nil {
		t.Fatal(err)
	}
	return map[string]string{"plain": text, "CRLF": crlf, "BOM": "\uFEFF" + text, "UTF-16": utf16, "empty documents": text + "\n---\n---\n# nothing\n---\n"}
}

func TestResourcesFromPublicRepositories(t *testing.T) {
	// Why validate refuses a file, and why the API server does; empty if it is accepted.
	refusals := map[string][2]string{
		"cr-04": {"move it to spec.master.securityContext.fsGroup", "securityContext.fsGroup"},
		"cr-06": {`metadata.name: invalid value: "dev-NAME"`, "dev-NAME"},
		"cr-08": {"a Secret only supplies values to files", ""},
		"cr-09": {"spec.metricsEnabled: unknown field", "metricsEnabled"},
		"cr-10": {"repeats the key on line 16", "enableAutoReload"},
	}
	files, _ := filepath.Glob(filepath.Join(machine.Shared(t, "data", "manifests"), "cr-*.yaml"))
	if len(files) == 0 {
		t.Fatal("no files")
	}
	program, kubeconfig, cache := machine.Tool(t, "kubectl"), controlplane.Start(t).Kubeconfig(t), t.TempDir()
	kubectl := func(stdin string, args ...string) (string, error) {
		cmd := exec.CommandContext(t.Context(), program, append(args, "--kubeconfig", kubeconfig, "--cache-dir", cache)...)
		cmd.Stdin = strings.NewReader(stdin)
		output, err := cmd.CombinedOutput()
		return string(output), err
	}
	if output, err := kubectl("", "create", "namespace", "jenkins"); err != nil {
		t.Fatal(output)
	}

	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			text, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			want := refusals[filepath.Base(file)[:5]]
			expect := func(who, reason, output string, err error) {
				t.Helper()
				if (err != nil) != (reason != "") || !strings.Contains(output, reason) {
					t.Errorf("%s: got %v, want refusal %q:\n%s", who, err, reason, output)
				}
			}
			plain, _ := run(t, string(text), "render", "-f", "-")
			for form, saved := range savedForms(t, string(text)) {
				output, err := run(t, saved, "validate", "-f", "-")
				expect("validate, "+form, want[0], output, err)
				output, err = kubectl(saved, "create", "--dry-run=server", "-f", "-")
				expect("API server, "+form, want[1], output, err)
				if rendered, _ := run(t, saved, "render", "-f", "-"); rendered != plain {
					t.Errorf("%s renders differently", form)
				}
			}
			if want[0] == "" {
				output, err := kubectl(plain, "create", "--dry-run=server", "-f", "-")
				expect("API server, rendered objects", "", output, err)
			}
		})
	}
}

func TestTheManualsExampleOfValidate(t *testing.T) {
	page, err := os.ReadFile(machine.Repository("docs", "cli.md"))
	if err != nil {
		t.Fatal(err)
	}
	example := regexp.MustCompile("(?s)```yaml\n(.*?)```.*?validate -f jenkins.yaml\n(.*?)```").FindStringSubmatch(string(page))
	if output, _ := run(t, example[1], "validate", "-f", "-"); strings.ReplaceAll(output, "<stdin>", "jenkins.yaml") != example[2] {
		t.Errorf("the output is now:\n%s", output)
	}
}

func TestTheManualsResourcesAreValid(t *testing.T) {
	pages, _ := filepath.Glob(machine.Repository("docs", "*.md"))
	blocks, checked := regexp.MustCompile("(?s)```yaml\n((?:apiVersion: jenkins.io|spec:\n).*?)```"), 0
	for _, page := range append(pages, machine.Repository("README.md")) {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		if filepath.Base(page) == "cli.md" {
			continue // its example is wrong on purpose
		}
		for _, block := range blocks.FindAllStringSubmatch(string(text), -1) {
			example := block[1]
			if strings.HasPrefix(example, "spec:") {
				example = "apiVersion: jenkins.io/v1alpha2\nkind: Jenkins\nmetadata: {name: example}\n" + example
			}
			if output, err := run(t, example, "validate", "-f", "-"); err != nil {
				t.Errorf("%s:\n%s%s", filepath.Base(page), example, output)
			}
			checked++
		}
	}
	if checked == 0 {
		t.Error("no example was found")
	}
}
