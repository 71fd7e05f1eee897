package packaging

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// galaxy installs into target even what this machine already has elsewhere.
func galaxy(ctx context.Context, target string, what ...string) error {
	alone := []string{"ANSIBLE_COLLECTIONS_PATH=" + target, "ANSIBLE_COLLECTIONS_SCAN_SYS_PATH=false"}
	if _, err := run(ctx, alone, "ansible-galaxy", slices.Concat([]string{"collection", "install", "--force", "-p", target}, what)...); err != nil {
		return fmt.Errorf("%w\ninstall ansible-core, or give a folder that already holds the collections with --collections", err)
	}
	return nil
}

// copyCollections takes each collection from the first folder that has it, as Ansible would.
func copyCollections(folders []string, target string) error {
	for _, folder := range folders {
		found, _ := filepath.Glob(filepath.Join(folder, "ansible_collections", "*", "*"))
		if len(found) == 0 {
			return fmt.Errorf("%s has no collections; name the folder that holds ansible_collections", folder)
		}
		for _, collection := range found {
			name, _ := filepath.Rel(folder, collection)
			if info, err := os.Stat(collection); err != nil || !info.IsDir() {
				continue
			}
			if _, err := os.Stat(filepath.Join(target, name)); err == nil {
				continue
			}
			if err := os.CopyFS(filepath.Join(target, name), os.DirFS(collection)); err != nil {
				return err
			}
		}
	}
	return nil
}
