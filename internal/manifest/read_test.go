package manifest_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"majordomo/internal/manifest"
)

func summary(t *testing.T, text string) []string {
	t.Helper()
	var lines []string
	for document, problem := range manifest.Documents("f", strings.NewReader(text)) {
		if problem != nil {
			lines = append(lines, problem.String())
			continue
		}
		lines = append(lines, fmt.Sprintf("%s %s at %d", document.Kind, document.Name, document.Line))
	}
	return lines
}

func utf16(t *testing.T, order unicode.Endianness, mark unicode.BOMPolicy, text string) string {
	t.Helper()
	encoded, err := unicode.UTF16(order, mark).NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

const twoObjects = "kind: A\nmetadata: {name: é}\n---\nkind: B\nmetadata: {name: b}\n"

func TestEveryWayOfSavingGivesTheSameObjects(t *testing.T) {
	crlf := strings.ReplaceAll(twoObjects, "\n", "\r\n")
	for name, text := range map[string]string{
		"plain":             twoObjects,
		"CRLF":              crlf,
		"CR":                strings.ReplaceAll(twoObjects, "\n", "\r"),
		"BOM":               "\uFEFF" + twoObjects,
		"BOM of each part":  "\uFEFF" + strings.ReplaceAll(twoObjects, "---\n", "---\n\uFEFF"),
		"UTF-16 LE":         utf16(t, unicode.LittleEndian, unicode.UseBOM, crlf),
		"UTF-16 BE":         utf16(t, unicode.BigEndian, unicode.UseBOM, twoObjects),
		"empty documents":   twoObjects + "---\n--- # note\n# nothing\n---\nnull\n---",
		"no final newline":  strings.TrimSpace(twoObjects),
		"JSON stream":       "{\"kind\": \"A\",\n\t\"metadata\": {\"name\": \"\\u00e9\", \"x\": \"\\ud83d\\ude00\"}}\n\n{\"kind\": \"B\", \"metadata\": {\"name\": \"b\"}}",
		"flow YAML as JSON": "{kind: A,\n metadata: {name: é}}\n---\n{kind: B, metadata: {name: b}}",
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff([]string{"A é at 1", "B b at 4"}, summary(t, text)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestAListYieldsItsItems(t *testing.T) {
	got := summary(t, "---\nkind: List\nitems:\n- kind: A\n- kind: JenkinsList\n  items:\n  - kind: B\n")
	if diff := cmp.Diff([]string{"A  at 4", "B  at 7"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestAnUnreadableDocumentHidesNoOther(t *testing.T) {
	aliases := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		aliases += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	for name, test := range map[string]struct{ text, want string }{
		"tab":          {"a:\n\tb: 1\n", "f:4: invalid YAML: found character that cannot start any token; indent with spaces"},
		"colon":        {"a: 1\nb: c: d\n", "f:4: invalid YAML: mapping values are not allowed"},
		"glob":         {"a: *.jenkins\n", "quote a value that starts with *"},
		"no-break":     {"a:\u00a01\nb: 2\n", "line 3 has a no-break space"},
		"fence":        {"a: 1\n```\n", "f:4: invalid YAML: this line is a Markdown fence"},
		"not object":   {"- a\n", "f:3: found a list where an object"},
		"cycle":        {"a: &a [*a]\n", "nested more than 100 deep"},
		"merge cycle":  {"a: &a {<<: *a}\n", "nested more than 100 deep"},
		"deep":         {"a: " + strings.Repeat("[", 101) + strings.Repeat("]", 101) + "\n", "nested more than 100 deep"},
		"deep JSON":    {strings.Repeat(`{"a":`, 200) + "1" + strings.Repeat("}", 200) + "\n", "nested more than 100 deep"},
		"far too deep": {"a: " + strings.Repeat("[", 1<<20) + "\n", "exceeded max depth"},
		"aliases":      {aliases, "aliases make the document more than 100 times as large"},
		"many values":  {"a: &a [" + strings.Repeat("xxxxxxxxx,", 5000) + "]\nb: [" + strings.Repeat("*a,", 40) + "]\n", "more than 200000 keys and values"},
		"large":        {"a: " + strings.Repeat("x", manifest.MaxDocumentSize) + "\n", "larger than 16 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			got := summary(t, "kind: A\n---\n"+test.text+"---\nkind: B\n")
			if len(got) != 3 || !strings.Contains(got[1], test.want) || !strings.HasPrefix(got[2], "B") {
				t.Errorf("got %q, want %q between two objects", got, test.want)
			}
		})
	}
}

func TestNestingAtTheLimitIsRead(t *testing.T) {
	got := summary(t, "kind: A\na: "+strings.Repeat("[", 100)+strings.Repeat("]", 100))
	if diff := cmp.Diff([]string{"A  at 1"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestOtherEncodingsAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"kind: A\n# caf\xe9\n": "f:2: this is not UTF-8 text; save the file as UTF-8",
		utf16(t, unicode.LittleEndian, unicode.IgnoreBOM, twoObjects): "f:1: this is not UTF-8 text; save the file as UTF-8",
	} {
		if diff := cmp.Diff([]string{want}, summary(t, text)); diff != "" {
			t.Error(diff)
		}
	}
}

func TestTooManyDocumentsAreRefused(t *testing.T) {
	if got := summary(t, strings.Repeat("---\n", 500_001)); len(got) != 1 || !strings.Contains(got[0], "more than 500000 documents") {
		t.Errorf("got %q", got)
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestAnEndlessFileIsRefused(t *testing.T) {
	_, err := manifest.Read("f", io.MultiReader(strings.NewReader("a: "), endless{}))
	if err == nil || !strings.Contains(err.Error(), "larger than 128 MiB") {
		t.Errorf("got %v", err)
	}
}
