package bridge

import (
	"strings"
	"testing"
)

func TestAFailureSaysWhereAndWhat(t *testing.T) {
	const file = "a: 1\njenkins:\n  mesage: x\n  twice: {twice: 1}\n"
	for want, failure := range map[string]Failure{
		"f, line 3: Invalid configuration elements for type: class J : mesage. Available attributes : message": {Reason: CasCFailed, Causes: []Cause{
			{Message: "Invalid configuration elements for type: class J : mesage.\nAvailable attributes : message"},
		}},
		"f: Invalid configuration elements for type: class J : twice.": {Reason: CasCFailed, Causes: []Cause{
			{Message: "Invalid configuration elements for type: class J : twice."},
		}},
		"f, line 3: while parsing found a tab": {Reason: CasCFailed, Causes: []Cause{
			{Message: "while parsing\n in /run/0001.yaml, line 1, column 1:\n    password: quoted\n    ^\nfound a tab\n in /run/0001.yaml, line 3, column 2:\n"},
		}},
		"f, line 7: IOException: no route: NullPointerException": {Reason: GroovyFailed, Line: 7, Causes: []Cause{
			{Type: "java.io.IOException", Message: "no route"}, {Type: "java.lang.NullPointerException"},
		}},
		"f: line 1:0: no such minute": {Reason: SeedJobInvalid, Causes: []Cause{{Message: "line 1:0: no such minute"}, {Type: "Lexer"}}},
	} {
		failure.Source = "f"
		if failure.Locate(file); failure.Error() != want {
			t.Errorf("got  %s\nwant %s", failure.Error(), want)
		}
	}
}

func FuzzAFailureIsOneLineThatPointsIntoItsFile(f *testing.F) {
	f.Add("Invalid configuration elements for type: class J : mesage.\nAvailable", "jenkins:\n  mesage: x\n")
	f.Add("while parsing\n in /run/0001.yaml, line 1, column 1:\n    a: b\n    ^\n", "")
	f.Fuzz(func(t *testing.T, message, file string) {
		// It arrives as JSON, and so as UTF-8.
		failure := Failure{Reason: CasCFailed, Source: "f", Causes: []Cause{{Type: "Exception", Message: strings.ToValidUTF8(message, "?")}}}
		if failure.Locate(file); failure.Line > 0 && !strings.Contains(strings.Split(file, "\n")[failure.Line-1], ":") {
			t.Fatalf("line %d of %q has no key", failure.Line, file)
		}
		if text := failure.Error(); !strings.HasPrefix(text, "f") || strings.ContainsAny(text, "\r\n") || strings.HasSuffix(text, ": ") {
			t.Fatalf("the message is %q", text)
		}
	})
}
