package supervisor

import (
	"bufio"
	"cmp"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"

	"majordomo/internal/bundle"
)

// Shorter values are words such as "admin" and "true", whose removal would hide more than it protects.
const minSecretLength = 6

// publicKeys name the parts of a credential that are no secret.
var publicKeys = []string{bundle.UserKey, bundle.TokenTimeKey, "username", "appId", "appID"}

// redactor removes every secret value that this pod has seen from text.
type redactor struct {
	mutex    sync.RWMutex
	values   map[string]bool
	replacer *strings.Replacer
}

func (r *redactor) learn(data map[string][]byte) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.values == nil {
		r.values = map[string]bool{}
	}
	known := len(r.values)
	for key, value := range data {
		// Line by line, since logs are, and messages fold white space.
		for line := range strings.Lines(string(value)) {
			if line = strings.TrimSpace(line); len(line) >= minSecretLength && !slices.Contains(publicKeys, key) {
				r.values[line] = true
				r.values[strings.Join(strings.Fields(line), " ")] = true
			}
		}
	}
	if len(r.values) == known {
		return
	}
	var pairs []string
	for _, value := range slices.SortedFunc(maps.Keys(r.values), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		pairs = append(pairs, value, "****")
	}
	r.replacer = strings.NewReplacer(pairs...)
}

func (r *redactor) text(text string) string {
	r.mutex.RLock()
	defer r.mutex.RUnlock()
	if r.replacer == nil {
		return text
	}
	return r.replacer.Replace(text)
}

// copy passes output on without its secrets, and shows each line to keep.
func (r *redactor) copy(to io.Writer, from io.Reader, keep func(line string)) {
	reader := bufio.NewReaderSize(from, 256<<10)
	for {
		// A longer line goes in pieces: the JVM must never block on its output.
		chunk, err := reader.ReadSlice('\n')
		line := r.text(string(chunk))
		_, _ = io.WriteString(to, line)
		keep(line)
		if err != nil && len(chunk) < reader.Size() {
			return
		}
	}
}
