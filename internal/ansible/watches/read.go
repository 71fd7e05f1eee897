package watches

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxFileSize = 1 << 20

var reference = regexp.MustCompile(`\$(\w+|\{\w+\})`)

// read replaces the environment's variables in a file, and leaves every other dollar sign as it is.
func read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%w; run in the project's folder, or name the file with --watches-file", err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFileSize+1))
	if err != nil {
		return nil, fmt.Errorf("%w; name a file of UTF-8 text with --watches-file", err)
	}
	size := len(text)
	text = reference.ReplaceAllFunc(text, func(match []byte) []byte {
		value, set := os.LookupEnv(strings.Trim(string(match), "${}"))
		if !set || size > maxFileSize {
			return match
		}
		size += len(value) - len(match)
		return []byte(value)
	})
	if size > maxFileSize {
		return nil, fmt.Errorf("%s is larger than %d MiB with its variables replaced; move large vars into a role's defaults", path, maxFileSize>>20)
	}
	return text, nil
}
