package watches

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// imageHome is the project's place in an image. Older projects write it into their paths.
const imageHome = "/opt/ansible/"

func findPlaybook(name, project string) (string, error) {
	return first(places(name, project), false, "playbook", name)
}

func findRole(name, project string) (string, error) {
	if filepath.IsAbs(name) {
		return first(places(name, project), true, "role", name)
	}
	var candidates []string
	if parts := strings.Split(name, "."); len(parts) == 3 {
		home, _ := os.UserHomeDir()
		standard := "/usr/share/ansible/collections" + string(filepath.ListSeparator) + filepath.Join(home, ".ansible", "collections")
		for _, root := range filepath.SplitList(cmp.Or(os.Getenv("ANSIBLE_COLLECTIONS_PATH"), standard)) {
			candidates = append(candidates, filepath.Join(root, "ansible_collections", parts[0], parts[1], "roles", parts[2]))
		}
	}
	for _, root := range filepath.SplitList(os.Getenv("ANSIBLE_ROLES_PATH")) {
		candidates = append(candidates, filepath.Join(root, name), filepath.Join(root, "roles", name))
	}
	return first(append(candidates, filepath.Join(project, "roles", name), filepath.Join(project, name)), true, "role", name)
}

func places(name, project string) []string {
	if inProject, found := strings.CutPrefix(name, imageHome); found {
		return []string{filepath.Join(project, inProject), name}
	}
	if filepath.IsAbs(name) {
		return []string{name}
	}
	return []string{filepath.Join(project, name)}
}

func first(candidates []string, folder bool, what, name string) (string, error) {
	for _, path := range candidates {
		if info, err := os.Stat(path); err == nil && info.IsDir() == folder {
			return filepath.Abs(path)
		}
	}
	return "", fmt.Errorf("found no %s %q at %s; create it, or correct the name", what, name, strings.Join(candidates, " or "))
}
