package bridge

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Reasons of a Failure.
const (
	PluginFailed    = "PluginFailed"
	BaseFailed      = "BaseConfigurationFailed"
	VariableMissing = "VariableMissing"
	CasCFailed      = "CasCFailed"
	GroovyFailed    = "GroovyScriptExecutionFailed"
	SeedJobInvalid  = "SeedJobInvalid"
)

// Failure is Jenkins' refusal of a plan. Its text may quote secrets.
type Failure struct {
	Reason string `json:"reason"`
	Source string `json:"source"`
	Line   int    `json:"line"`
	// Dirty is set if Jenkins may have changed before the failure.
	Dirty bool `json:"dirty"`
	// Causes lists the exception and its causes, outermost first.
	Causes []Cause `json:"causes"`
}

// Cause is one Java exception.
type Cause struct {
	Type    string `json:"type"`
	Message string `json:"message"`
}

var (
	// Groovy's compiler, SnakeYAML and CasC each give a position only in their text.
	lineInText = regexp.MustCompile(`(?:\bline |\.yaml:)(\d+)`)
	// Their quotes of the source would repeat users' text, and their paths are ours.
	noise = regexp.MustCompile(`(?m)^.*\n\s*\^+$|^\s*(?:in|at) .*(?:line \d+|\.yaml).*$|^\d+ errors?$|startup failed:|UserScript\.groovy: \d+:|@ line \d+, column \d+\.`)
)

// unknownKey finds the first key that CasC names as unknown.
var unknownKey = regexp.MustCompile(`(?:Invalid configuration elements for type: [^:]*|following root elements?): ([^\s,]*[^\s,.])`)

// Locate fills in the line of an unknown key, which CasC does not give, if the file has that key only once.
func (f *Failure) Locate(text string) {
	for _, cause := range f.Causes {
		if named := unknownKey.FindStringSubmatch(cause.Message); named != nil {
			key := regexp.MustCompile(`(?m)(?:^|[ {,"'])` + regexp.QuoteMeta(named[1]) + `["']?:`)
			if places := key.FindAllStringIndex(text, 2); len(places) == 1 {
				f.Line = 1 + strings.Count(text[:places[0][1]], "\n")
			}
		}
	}
}

// Error says where the failure is, and what it is.
func (f *Failure) Error() string {
	var parts []string
	line := f.Line
	for _, cause := range f.Causes {
		if positions := lineInText.FindAllStringSubmatch(cause.Message, -1); f.Line == 0 && f.Reason != SeedJobInvalid && len(positions) > 0 {
			line, _ = strconv.Atoi(positions[len(positions)-1][1])
		}
		text := strings.Join(strings.Fields(noise.ReplaceAllString(cause.Message, "")), " ")
		// What a script throws is told by its type, as is whatever has no message at all.
		if (f.Reason == GroovyFailed && f.Line > 0) || (text == "" && len(parts) == 0) {
			text = strings.TrimSuffix(cause.Type[strings.LastIndex(cause.Type, ".")+1:]+": "+text, ": ")
		}
		if !slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(part, text) }) {
			parts = append(parts, text)
		}
	}
	what, where := strings.Join(parts, ": "), f.Source
	if line > 0 && where != "" {
		where = fmt.Sprintf("%s, line %d", where, line)
	}
	switch f.Reason {
	case VariableMissing:
		return fmt.Sprintf("%s: nothing supplies ${%s}: add the key to a Secret of spec.configurationAsCode, give a default with ${%[2]s:-value}, or write ^${%[2]s} for the text itself", where, what)
	case PluginFailed:
		return "a plugin did not load; change or remove it in spec.master.plugins: " + what
	case BaseFailed:
		return "the base configuration failed; check that the image and the base plugins fit each other: " + what
	default:
		return where + ": " + what
	}
}
