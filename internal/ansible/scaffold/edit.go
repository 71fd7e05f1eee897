package scaffold

import (
	"fmt"
	"os"
	"regexp"
	"strings"

	"sigs.k8s.io/yaml"

	"majordomo/internal/manifest"
)

// Files are edited as text, which keeps their comments, and the result is read again to be sure.

var (
	marker    = regexp.MustCompile(`(?m)^# ?\+kubebuilder:scaffold:watch`)
	firstItem = regexp.MustCompile(`(?m)^( *)- `)
)

func withWatch(path string, kind Kind, entry string) (string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return "", fmt.Errorf("%w; run this in the project's folder, or start one with `majordomo ansible init`", err)
	}
	text := string(data)
	before, err := manifest.Entries(path, strings.NewReader(text))
	if err != nil {
		return "", err
	}
	for _, watch := range before {
		var watched map[string]any
		_ = watch.Decode(&watched) // the operator reports what else is wrong with an entry
		if watched["group"] == kind.Group && watched["version"] == kind.Version && watch.Kind == kind.Kind {
			return "", fmt.Errorf("%s:%d already watches %s; choose another kind", path, watch.Line, kind.Kind)
		}
	}
	end := len(text)
	if found := marker.FindStringIndex(text); found != nil {
		end = found[0]
	}
	edited := appendItem(text[:end], 0, entry) + text[end:]
	if after, err := manifest.Entries(path, strings.NewReader(edited)); err != nil || len(after) != len(before)+1 {
		return "", fmt.Errorf(`%s cannot be added to; write it in UTF-8, as a list whose entries start with "- "`, path)
	}
	return edited, nil
}

// withRule reports false unless the file is a role that ends with its rules.
func withRule(path, rule string) (string, bool) {
	rules := func(text string) int {
		var role struct {
			Rules []any `json:"rules"`
		}
		_ = yaml.Unmarshal([]byte(text), &role) // what cannot be read has no rules
		return len(role.Rules)
	}
	data, _ := os.ReadFile(path)
	text := string(data)
	edited := appendItem(text, max(strings.LastIndex(text, "\nrules:"), 0), rule)
	return edited, rules(text) > 0 && rules(edited) == rules(text)+1
}

// appendItem follows the indentation of the list that starts after from, and the text's line ends.
func appendItem(text string, from int, item string) string {
	indent, end := "", "\n"
	if match := firstItem.FindStringSubmatch(text[from:]); match != nil {
		indent = match[1]
	}
	if strings.Contains(text, "\r\n") {
		end = "\r\n"
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += end
	}
	for line := range strings.Lines(item) {
		text += indent + strings.TrimSuffix(line, "\n") + end
	}
	return text
}
