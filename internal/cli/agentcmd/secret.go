package agentcmd

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"majordomo/api/v1alpha2"
	"majordomo/internal/manifest"
)

const maxSecretSize = 64 << 10

func (d *declaration) secret(field string, source *v1alpha2.SecretSource) (string, error) {
	value, err := d.readSecret(source)
	value = strings.TrimSpace(value)
	switch {
	case err != nil:
	case value == "" && source.Env != strings.ToUpper(source.Env):
		// The secret may have been pasted in place of the name.
		err = errors.New("the variable that env names is empty; export it")
	case value == "" && source.Env != "":
		err = fmt.Errorf("the variable %s is empty; export it", source.Env)
	case value == "":
		err = errors.New("it is empty; put the value in it")
	case len(value) > maxSecretSize || strings.ContainsFunc(value, unicode.IsControl):
		err = errors.New("it holds more than a key; keep only the value, on one line")
	}
	if err != nil {
		return "", manifest.Problems{d.document.Problem(field, err.Error())}
	}
	return value, nil
}

func (d *declaration) readSecret(source *v1alpha2.SecretSource) (string, error) {
	if source == nil || source.File == "" && source.Env == "" {
		return "", errors.New("set file or env")
	}
	if source.Env != "" {
		return os.Getenv(source.Env), nil
	}
	path := source.File
	if !filepath.IsAbs(path) {
		path = filepath.Join(d.folder, path)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(transform.NewReader(io.LimitReader(file, 2*maxSecretSize), textunicode.BOMOverride(transform.Nop)))
	return string(content), err
}
