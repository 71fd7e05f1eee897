package manifest

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Text that is copied from a page brings these along.
const noBreakSpace = '\u00a0'

var (
	fence       = regexp.MustCompile("(?m)^```")
	syntaxError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)
)

// syntaxFixes pairs the parser's words with the mistake that usually causes them.
var syntaxFixes = [][2]string{
	{"tab character", "indent with spaces"},
	{"cannot start any token", "indent with spaces, not tabs, and quote a value that starts with @, ` or %"},
	{"mapping values are not allowed", `check the indentation, and quote a value that contains ": "`},
	{"could not find expected ':'", "write a colon and a space after the key"},
	{"did not find expected key", "check the indentation and the quotes from here on"},
	{"did not find expected '-'", "check the indentation of the list from here on"},
	{"did not find expected ','", "look for a missing comma, quote or closing bracket from here on"},
	{"unexpected end of stream", "close the quote that opens here"},
	{"unknown escape character", "use single quotes, or double each backslash"},
	{"unknown anchor", "quote a value that starts with *; an anchor reaches only to the next ---"},
	{"alphabetic or numeric character", "quote a value that starts with * or &"},
	{"<document start>", "remove any % directive, and put --- between objects"},
}

func (p *Part) syntaxProblem(err error) *Problem {
	if at := fence.FindIndex(p.text); at != nil {
		return p.problem(p.lineAt(at[0]), "invalid YAML: this line is a Markdown fence; remove it")
	}
	match := syntaxError.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(match[1])
	message := match[2]
	for _, fix := range syntaxFixes {
		if strings.Contains(message, fix[0]) {
			message += "; " + fix[1]
			break
		}
	}
	if at := bytes.IndexRune(p.text, noBreakSpace); at >= 0 {
		message += fmt.Sprintf(" (line %d has a no-break space; retype it as a plain one)", p.offset+p.lineAt(at))
	}
	return p.problem(max(line, 1), "invalid YAML: %s", message)
}

func (p *Part) lineAt(index int) int { return 1 + bytes.Count(p.text[:index], []byte("\n")) }
