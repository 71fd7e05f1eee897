package supervisor

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"

	"majordomo/internal/bundle"
)

// Shorter values are words such as "admin" and "true", whose removal would hide more than it protects.
const minSecretLength = 6

// linePiece is how much of a line is read at once: the JVM must never block on its output.
const linePiece = 256 << 10

// publicKeys name the parts of a credential that are no secret.
var publicKeys = []string{bundle.UserKey, bundle.TokenTimeKey, "username", "appId", "appID"}

// redactor removes every secret value that this pod has seen from text.
type redactor struct {
	mutex    sync.RWMutex
	values   map[string]bool
	replacer *strings.Replacer
	longest  int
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
				r.values[line], r.longest = true, max(r.longest, len(line))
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

// copy passes output on without its secrets, and shows each line to keep. A long line goes in pieces.
func (r *redactor) copy(to io.Writer, from io.Reader, keep func(line string)) {
	reader := bufio.NewReaderSize(from, linePiece)
	for held := ""; ; {
		chunk, err := reader.ReadSlice('\n')
		line, unfinished := r.text(held+string(chunk)), errors.Is(err, bufio.ErrBufferFull)
		if held = ""; unfinished {
			line, held = r.holdBack(line)
		}
		_, _ = io.WriteString(to, line)
		keep(line)
		if err != nil && !unfinished {
			return
		}
	}
}

// holdBack splits off the end of a piece, where a secret may begin that the next piece completes.
func (r *redactor) holdBack(piece string) (safe, held string) {
	r.mutex.RLock()
	defer r.mutex.RUnlock()
	at := max(0, len(piece)-r.longest)
	return piece[:at], piece[at:]
}
