package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A Part is the text between two "---" lines. Like kubectl, we parse each by itself.
type Part struct {
	file   string
	text   []byte
	offset int // lines before it in the file
}

// Size is the length of the part's text. Parsing takes memory in proportion to it.
func (p *Part) Size() int { return len(p.text) }

// MayHold reports false, without parsing, if no value in the part can be the word.
func (p *Part) MayHold(word string) bool {
	return bytes.Contains(p.text, []byte(word)) || bytes.IndexByte(p.text, '\\') >= 0 // an escape can spell anything
}

// Documents parses the part afresh, and yields as the function of that name does.
func (p *Part) Documents() iter.Seq2[*Document, *Problem] {
	return func(yield func(*Document, *Problem) bool) {
		roots, problem := p.parse()
		if problem != nil {
			yield(nil, problem)
		}
		for _, root := range roots {
			if !p.objects(root, yield) {
				return
			}
		}
	}
}

func (p *Part) problem(line int, format string, args ...any) *Problem {
	return &Problem{File: p.file, Line: p.offset + line, Message: fmt.Sprintf(format, args...)}
}

func (p *Part) parse() ([]*yaml.Node, *Problem) {
	if len(p.text) > MaxDocumentSize {
		return nil, p.problem(1, "the document is larger than %d MiB; separate its objects with --- lines", MaxDocumentSize>>20)
	}
	roots, isJSON := parseJSON(p.text)
	if !isJSON {
		var err error
		if roots, err = parseYAML(p.text); err != nil {
			return nil, p.syntaxProblem(err)
		}
	}
	budget := min(maxExpansion*len(p.text), 2*MaxDocumentSize)
	for _, root := range roots {
		if problem := p.checkLimits(root, 0, &budget); problem != nil {
			return nil, problem
		}
	}
	return roots, nil
}

func parseYAML(text []byte) ([]*yaml.Node, error) {
	var roots []*yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, err
		}
		roots = append(roots, document.Content...)
	}
}

func (p *Part) objects(root *yaml.Node, yield func(*Document, *Problem) bool) bool {
	root = resolve(root)
	if isNull(root) {
		return true
	}
	if root.Kind != yaml.MappingNode {
		return yield(nil, p.problem(root.Line, "found %s where an object with apiVersion and kind is due; put --- between objects", describe(root)))
	}
	var keys keyIndex
	items := keys.child(root, "items").value
	if items == nil || items.Kind != yaml.SequenceNode || !strings.HasSuffix(keys.text(root, "kind"), "List") {
		return yield(p.object(root))
	}
	for _, item := range items.Content {
		if !p.objects(item, yield) {
			return false
		}
	}
	return true
}
