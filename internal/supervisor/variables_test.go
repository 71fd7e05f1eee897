package supervisor

import (
	"strings"
	"testing"
)

func FuzzVariablesHaveAKeyAndALine(f *testing.F) {
	f.Add("a: &a |\n  ${A} ^${B}\n  ${base64:${C:-${D}}}\nb: [*a, '${E']\nx-c: ${F}")
	f.Fuzz(func(t *testing.T, text string) {
		for _, found := range findVariables(text) {
			if found.line < 1 || strings.Contains(found.key, "${") {
				t.Fatalf("%q holds %+v", text, found)
			}
		}
	})
}
