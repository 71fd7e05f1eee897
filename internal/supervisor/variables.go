package supervisor

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// strictVariables, if false, lets a ${KEY} that nothing supplies become empty, as the plugin has it.
const strictVariables = "CASC_STRICT_SECRET_RESOLUTION"

// maxNesting is how many variables may stand one inside the other. Each level reads the inner ones again.
const maxNesting = 32

// variable is one ${KEY} in a CasC file.
type variable struct {
	key  string
	line int
	// optional is set if it has a default, or stands in one.
	optional bool
	// nested is set if it stands inside another, as in ${base64:${KEY}}.
	nested bool
}

// helper matches the plugin's functions, whose argument is no key.
var helper = regexp.MustCompile(`(?i)^(base64|fileBase64|readFileBase64|file|readFile|sysProp|decodeBase64|json|trim):`)

// findVariables lists the variables in a CasC file's values. YAML that does not parse is Jenkins' to refuse.
func findVariables(text string) (found []variable, err error) {
	var document yaml.Node
	if yaml.Unmarshal([]byte(text), &document) != nil {
		return nil, nil
	}
	seen := map[*yaml.Node]bool{}
	var walk func(node *yaml.Node, root bool)
	walk = func(node *yaml.Node, root bool) {
		if node == nil || seen[node] {
			return
		}
		seen[node] = true
		walk(node.Alias, false)
		for i, child := range node.Content {
			// Keys are not substituted, and x- entries only hold anchors.
			if node.Kind != yaml.MappingNode || (i%2 == 1 && (!root || !strings.HasPrefix(node.Content[i-1].Value, "x-"))) {
				walk(child, node.Kind == yaml.DocumentNode)
			}
		}
		if node.Kind == yaml.ScalarNode {
			inScalar, tooDeep := scalarVariables(node)
			found, err = append(found, inScalar...), cmp.Or(err, tooDeep)
		}
	}
	walk(&document, false)
	return found, err
}

func scalarVariables(node *yaml.Node) ([]variable, error) {
	type opening struct{ at, line, firstInner, depth int }
	var found []variable
	var open []opening
	line, text := node.Line, node.Value
	if node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
		line++
	}
	for i := range len(text) {
		switch {
		case text[i] == '\n' && node.Style&yaml.LiteralStyle != 0:
			line++
		case strings.HasPrefix(text[i:], "${") && (i == 0 || text[i-1] != '^'):
			open = append(open, opening{i + len("${"), line, len(found), 1})
		case text[i] == '}' && len(open) > 0:
			last := open[len(open)-1]
			open = open[:len(open)-1]
			// Counted as they close, since a ${ that never does is only text.
			if last.depth > maxNesting {
				return nil, fmt.Errorf("line %d: variables are nested over the limit of %d deep: write ^${ for the text itself", last.line, maxNesting)
			}
			if len(open) > 0 {
				outer := &open[len(open)-1]
				outer.depth = max(outer.depth, last.depth+1)
			}
			key, _, optional := strings.Cut(text[last.at:i], ":-")
			for inner := last.firstInner; inner < len(found) && optional; inner++ {
				found[inner].optional = true
			}
			if !helper.MatchString(key) && !strings.Contains(key, "${") {
				found = append(found, variable{key: key, line: last.line, optional: optional, nested: len(open) > 0})
			}
		}
	}
	return found, nil
}
