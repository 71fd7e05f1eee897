package packaging

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxText bounds a Dockerfile, and all that its variables expand to.
const maxText = 1 << 20

// An instruction is one step of a Dockerfile.
type instruction struct {
	line       int
	verb, rest string
}

func readDockerfile(r io.Reader) ([]instruction, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxText+1))
	if len(text) > maxText {
		return nil, fmt.Errorf("a file of more than %d MiB %w", maxText>>20, errNeedsEngine)
	}
	var steps []instruction
	var parts []string
	start := 0
	finish := func() {
		whole := strings.TrimSpace(strings.Join(parts, ""))
		if words := strings.Fields(whole); len(words) > 0 {
			steps = append(steps, instruction{start, strings.ToUpper(words[0]), strings.TrimSpace(whole[len(words[0]):])})
		}
		parts = nil
	}
	for i, line := range strings.Split(string(text), "\n") {
		if bare := strings.TrimSpace(line); bare == "" || bare[0] == '#' {
			continue
		}
		if parts == nil {
			start = i + 1
		}
		part, continued := strings.CutSuffix(strings.TrimRight(line, " \t\r"), `\`)
		if parts = append(parts, part); !continued {
			finish()
		}
	}
	finish()
	return steps, err
}

var (
	word   = regexp.MustCompile(`(?:"[^"]*"|'[^']*'|[^\s"'])+`)
	piece  = regexp.MustCompile(`"[^"]*"|'[^']*'|[^"']+`)
	simple = regexp.MustCompile(`^\w+$`)
)

// A scope holds the variables of a build.
type scope struct {
	variables map[string]string
	expanded  int
}

// words splits an instruction's arguments, removes quotes and replaces variables.
func (s *scope) words(arguments string) (words []string, err error) {
	expand := func(text string) string {
		return os.Expand(text, func(reference string) string {
			name, fallback, _ := strings.Cut(reference, ":-")
			if !simple.MatchString(name) {
				err = fmt.Errorf("${%s} %w", reference, errNeedsEngine)
			}
			if s.expanded += len(s.variables[name]); s.expanded > maxText {
				err = fmt.Errorf("a variable that takes the text past %d MiB %w", maxText>>20, errNeedsEngine)
				return ""
			}
			return cmp.Or(s.variables[name], fallback)
		})
	}
	var listed []string
	switch {
	case json.Unmarshal([]byte(arguments), &listed) == nil:
		for _, text := range listed {
			words = append(words, expand(text))
		}
		return words, err
	case strings.Contains(arguments, `\`):
		return nil, fmt.Errorf("a backslash %w", errNeedsEngine)
	case strings.ContainsAny(word.ReplaceAllString(arguments, ""), `"'`):
		return nil, errors.New("a quote is not closed; close it, or put the text in the other kind of quotes")
	}
	for _, text := range word.FindAllString(arguments, -1) {
		words = append(words, piece.ReplaceAllStringFunc(text, func(part string) string {
			if part[0] == '\'' {
				return strings.Trim(part, "'")
			}
			return expand(strings.Trim(part, `"`))
		}))
	}
	return words, err
}

// pairs reads the arguments of ENV, ARG and LABEL, also in the older form without an equals sign.
func pairs(words []string) (list [][2]string) {
	if len(words) > 1 && !strings.Contains(words[0], "=") {
		return [][2]string{{words[0], strings.Join(words[1:], " ")}}
	}
	for _, word := range words {
		name, value, _ := strings.Cut(word, "=")
		list = append(list, [2]string{name, value})
	}
	return list
}
