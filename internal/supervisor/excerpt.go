package supervisor

import (
	"regexp"
	"strings"
	"sync"
)

// excerpt keeps what may explain an early exit: the JVM's first severe error, or else its last output.
type excerpt struct {
	mutex  sync.Mutex
	lines  []string
	severe bool
}

const keptLines = 3

var routineOutput = regexp.MustCompile(`^\s*($|at |\.\.\. \d+ more)|\tINFO\t`)

func (l *excerpt) add(line string) {
	if routineOutput.MatchString(line) {
		return
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if _, message, severe := strings.Cut(line, "\tSEVERE\t"); severe && !l.severe {
		line, l.lines, l.severe = message, nil, true
	}
	if len(l.lines) < keptLines || !l.severe {
		l.lines = append(l.lines[max(0, len(l.lines)-keptLines+1):], strings.TrimSpace(line[:min(len(line), 300)]))
	}
}

func (l *excerpt) String() string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return strings.Join(l.lines, " | ")
}
