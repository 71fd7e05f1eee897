// Package scaffold writes the files of a new Ansible operator, and of each kind that is added to one.
package scaffold

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"k8s.io/apimachinery/pkg/util/validation"
)

//go:embed all:templates
var templates embed.FS

// values are what the templates see.
type values struct {
	Kind
	Name, BaseImage string
}

// Init starts a project in a folder that is new or holds none of its files, and returns the files' names.
func Init(folder, baseImage string, kind Kind) ([]string, error) {
	absolute, err := filepath.Abs(folder)
	if err != nil {
		return nil, err
	}
	v := values{Kind: kind, Name: filepath.Base(absolute), BaseImage: baseImage}
	if len(validation.IsDNS1035Label(v.Name)) > 0 {
		return nil, fmt.Errorf("the folder's name %q also names the Deployment; use lower-case letters, digits and hyphens, as in %s-operator", v.Name, kind.Lower())
	}
	files := v.project()
	maps.Copy(files, v.kind())
	files["watches.yaml"] += v.render("kind/watch.yaml")
	files[roleFile] = appendItem(files[roleFile], 0, v.render("kind/rule.yaml"))
	return create(folder, files, "choose another folder, or add a kind to this project with `majordomo ansible add`")
}

const roleFile = "deploy/role.yaml"

// Add gives a project another kind. It returns the names of the files that it wrote or changed, and
// whether those include the operator's rights.
func Add(folder string, kind Kind) (names []string, granted bool, err error) {
	v := values{Kind: kind}
	watches, err := withWatch(filepath.Join(folder, "watches.yaml"), kind, v.render("kind/watch.yaml"))
	if err != nil {
		return nil, false, err
	}
	edits := map[string]string{"watches.yaml": watches}
	if edits[roleFile], granted = withRule(filepath.Join(folder, roleFile), v.render("kind/rule.yaml")); !granted {
		delete(edits, roleFile)
	}
	if names, err = create(folder, v.kind(), "move it away, or choose another kind"); err != nil {
		return nil, false, err
	}
	for _, name := range slices.Sorted(maps.Keys(edits)) {
		names, err = append(names, name), errors.Join(err, os.WriteFile(filepath.Join(folder, name), []byte(edits[name]), 0o644))
	}
	return names, granted, err
}

func (v values) project() map[string]string {
	files := map[string]string{}
	_ = fs.WalkDir(templates, "templates/project", func(path string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() {
			name := strings.TrimSuffix(strings.TrimPrefix(path, "templates/project/"), ".tmpl")
			files[name] = v.render("project/" + name)
		}
		return nil
	})
	return files
}

func (v values) kind() map[string]string {
	role := "roles/" + v.Lower()
	files := map[string]string{
		role + "/tasks/main.yml":      v.render("kind/tasks.yml"),
		role + "/defaults/main.yml":   v.render("kind/defaults.yml"),
		v.Manifests() + "_crd.yaml":   v.render("kind/crd.yaml"),
		v.Manifests() + "_cr.yaml":    v.render("kind/sample.yaml"),
		"tests/" + v.Lower() + ".yml": v.render("kind/test.yml"),
	}
	if v.Playbook {
		files["playbooks/"+v.Lower()+".yml"] = v.render("kind/playbook.yml")
	}
	return files
}

// render uses other delimiters than Jinja's. The templates are embedded, so a fault in one is ours.
func (v values) render(name string) string {
	source, _ := templates.ReadFile("templates/" + name + ".tmpl")
	parsed := template.Must(template.New(name).Delims("[[", "]]").Parse(string(source)))
	var text bytes.Buffer
	if err := parsed.Execute(&text, v); err != nil {
		panic(err)
	}
	return text.String()
}

// create writes all of the files, or none if one of them exists.
func create(folder string, files map[string]string, fix string) ([]string, error) {
	names := slices.Sorted(maps.Keys(files))
	for _, name := range names {
		if _, err := os.Lstat(filepath.Join(folder, name)); err == nil {
			return nil, fmt.Errorf("%s exists; %s", filepath.Join(folder, name), fix)
		}
	}
	for _, name := range names {
		path := filepath.Join(folder, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(files[name]), 0o644)); err != nil {
			return nil, err
		}
	}
	return names, nil
}
