package packaging

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// An instruction is one step of a Dockerfile.
type instruction struct {
	line       int
	verb, rest string
}

func readDockerfile(path string) ([]instruction, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	var steps []instruction
	number, continued := 0, false
	for line := range strings.Lines(string(text)) {
		number++
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		if !continued {
			verb := strings.Fields(line)[0]
			steps, line = append(steps, instruction{line: number, verb: strings.ToUpper(verb)}), line[len(verb):]
		}
		line, continued = strings.CutSuffix(line, `\`)
		last := &steps[len(steps)-1]
		last.rest = strings.TrimSpace(last.rest + " " + line)
	}
	return steps, err
}

var (
	word   = regexp.MustCompile(`(?:"[^"]*"|'[^']*'|[^\s"'])+`)
	piece  = regexp.MustCompile(`"[^"]*"|'[^']*'|[^"']+`)
	simple = regexp.MustCompile(`^\w+$`)
)

// words splits the arguments, removes quotes and replaces variables.
func (i instruction) words(variables map[string]string) (words []string, err error) {
	expand := func(text string) string {
		return os.Expand(text, func(reference string) string {
			name, fallback, _ := strings.Cut(reference, ":-")
			if !simple.MatchString(name) {
				err = fmt.Errorf("${%s} %w", reference, errNeedsEngine)
			}
			if variables[name] == "" {
				return fallback
			}
			return variables[name]
		})
	}
	if json.Unmarshal([]byte(i.rest), &words) == nil {
		for n := range words {
			words[n] = expand(words[n])
		}
		return words, err
	}
	if strings.Contains(i.rest, `\`) {
		return nil, fmt.Errorf("a backslash %w", errNeedsEngine)
	}
	for _, text := range word.FindAllString(i.rest, -1) {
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
