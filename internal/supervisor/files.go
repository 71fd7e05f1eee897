package supervisor

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"

	"majordomo/internal/bundle"
)

// layFiles writes a configuration's files and secret values where Jenkins reads them, all in memory.
func layFiles(config *configuration) error {
	files := map[string][]byte{}
	for i, file := range config.CasC.Files {
		files[filepath.Base(cascPath(i))] = []byte(file.Text)
	}
	for i, file := range config.Groovy.Files {
		files[filepath.Base(groovyPath(i))] = []byte(file.Text)
	}
	return errors.Join(
		mirror(filesDir, files),
		mirror(bundle.CasCSecretsDir, cascValues(config)),
		mirror(bundle.GroovySecretsDir, config.values(config.Groovy)),
	)
}

// cascValues protects the values that a file takes as they are. The plugin would otherwise treat a
// ${...} inside a password as a variable. A value that only goes through a function stays exact.
func cascValues(config *configuration) map[string][]byte {
	exact, values := config.values(config.CasC), config.values(config.CasC)
	for _, variables := range config.variables {
		for _, variable := range variables {
			if value, supplied := exact[variable.key]; supplied && !variable.nested {
				values[variable.key] = bytes.ReplaceAll(value, []byte("${"), []byte("^${"))
			}
		}
	}
	return values
}

// mirror makes dir hold exactly these files. A reader never sees half of one.
func mirror(dir string, files map[string][]byte) error {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	const draft = "..draft" // no key of a Secret begins with two dots
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, draft), content, 0o600); err != nil {
			return err
		}
		if err := os.Rename(filepath.Join(dir, draft), filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if _, wanted := files[entry.Name()]; !wanted {
			err = errors.Join(err, os.Remove(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}
