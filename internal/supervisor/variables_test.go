package supervisor

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"majordomo/internal/bridge"
	"majordomo/internal/bundle"
)

func TestVariablesAreFoundAsThePluginFindsThem(t *testing.T) {
	got, _ := findVariables(`# ${COMMENT}
x-unused: &unused ${UNUSED}
x-used: &used ${USED}
jenkins:
  ${KEY}: *used
  a: "^${ESCAPED} ${WITH:-${INNER}} ${readFile:/a} $PLAIN ${open"
  b: |
    text
    ${base64:${NESTED}} ${LAST}
`)
	want := []variable{
		{key: "USED", line: 3}, {key: "INNER", line: 6, optional: true, nested: true}, {key: "WITH", line: 6, optional: true},
		{key: "NESTED", line: 9, nested: true}, {key: "LAST", line: 9},
	}
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(variable{})); diff != "" {
		t.Error(diff)
	}
}

func TestEveryPlainVariableIsFoundOnItsLine(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, filler := "a: |\n", rapid.StringMatching(`x[a-z }{#:'"]{0,10}`)
		keys := rapid.SliceOfN(rapid.StringMatching(`[A-Z_.-]{1,8}`), 1, 8).Draw(t, "keys")
		for _, key := range keys {
			text += fmt.Sprintf("  %s${%s}%s\n", filler.Draw(t, "before"), key, filler.Draw(t, "after"))
		}
		found, _ := findVariables(text)
		for i, key := range keys {
			if len(found) != len(keys) || found[i] != (variable{key: key, line: i + 2}) {
				t.Fatalf("found %v in\n%s", found, text)
			}
		}
	})
}

func cascOf(text string, values map[string][]byte) *configuration {
	return &configuration{
		Bundle:  &bundle.Bundle{CasC: bundle.Files{Secrets: []string{"s"}, Files: []bundle.File{{}, {ConfigMap: "c", Key: "a.yaml", Text: text}}}},
		secrets: map[string]map[string][]byte{"s": values},
	}
}

func TestVariablesReachThePlanAndTheValues(t *testing.T) {
	config := cascOf("a: ${PLAIN} ${base64:${EXACT}}\nb: ${MISSING} ${OTHER:-x}", map[string][]byte{"PLAIN": []byte("p${w}"), "EXACT": []byte("p${w}")})
	if err := config.check(); err != nil {
		t.Fatal(err)
	}
	if got := planCasC(nil, config, false).Variables; !slices.Equal(got, []bridge.Variable{{Key: "MISSING", Source: "ConfigMap c, key a.yaml", Line: 2}}) {
		t.Errorf("Jenkins is asked for %v", got)
	}
	if got := cascValues(config); string(got["PLAIN"]) != "p^${w}" || string(got["EXACT"]) != "p${w}" {
		t.Errorf("the values are %s", got)
	}
}

func TestTheLimitOfNesting(t *testing.T) {
	nested := func(depth int) string { return "a: " + strings.Repeat("${A:-", depth) + strings.Repeat("}", depth) }
	for _, text := range []string{nested(maxNesting), "a: " + strings.Repeat("${ ", 1000) + "${A}"} {
		if err := cascOf(text, nil).check(); err != nil {
			t.Error(err)
		}
	}
	for _, depth := range []int{maxNesting + 1, 150_000} {
		if err := cascOf(nested(depth), nil).check(); err == nil || !strings.Contains(err.Error(), "key a.yaml, line 1: variables are nested over the limit of 32") {
			t.Errorf("%d deep: %v", depth, err)
		}
	}
}

func FuzzVariablesHaveAKeyAndALine(f *testing.F) {
	f.Add("a: &a |\n  ${A} ^${B}\n  ${base64:${C:-${D}}}\nb: [*a, '${E']\nx-c: ${F}")
	f.Fuzz(func(t *testing.T, text string) {
		variables, _ := findVariables(text)
		for _, found := range variables {
			if found.line < 1 || strings.Contains(found.key, "${") || strings.ContainsAny(found.key, "}") || strings.Contains(found.key, ":-") {
				t.Fatalf("%q holds %+v", text, found)
			}
		}
	})
}
