package manifest

import (
	"bytes"
	"encoding/json"
	"fmt"

	"go.yaml.in/yaml/v3"
)

// parseJSON reads what kubectl takes as JSON but a YAML parser refuses: objects that follow each
// other with no separator, and surrogate escapes. It reports false for anything but valid JSON.
func parseJSON(text []byte) ([]*yaml.Node, bool) {
	if !bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		return nil, false
	}
	parser := jsonParser{Decoder: json.NewDecoder(bytes.NewReader(text)), text: text, line: 1}
	parser.UseNumber()
	var roots []*yaml.Node
	for parser.More() {
		root, ok := parser.value(0)
		if !ok {
			return nil, false
		}
		roots = append(roots, root)
	}
	return roots, len(bytes.TrimSpace(text[parser.InputOffset():])) == 0
}

type jsonParser struct {
	*json.Decoder
	text    []byte
	counted int64 // the offset up to which line is counted
	line    int
}

func (p *jsonParser) value(depth int) (*yaml.Node, bool) {
	token, err := p.Token()
	if err != nil || depth > MaxDepth {
		return nil, false
	}
	p.line += bytes.Count(p.text[p.counted:p.InputOffset()], []byte("\n"))
	p.counted = p.InputOffset()

	node := &yaml.Node{Kind: yaml.ScalarNode, Line: p.line}
	switch token := token.(type) {
	case nil:
		node.Value = "null"
	case string:
		node.Value, node.Style = token, yaml.DoubleQuotedStyle
	case json.Delim:
		node.Kind = yaml.SequenceNode
		if token == '{' {
			node.Kind = yaml.MappingNode
		}
		for p.More() {
			child, ok := p.value(depth + 1)
			if !ok {
				return nil, false
			}
			node.Content = append(node.Content, child)
		}
		_, err = p.Token()
	default:
		node.Value = fmt.Sprint(token)
	}
	return node, err == nil
}
