// Package manifest reads Kubernetes YAML and JSON as kubectl does, but keeps positions, so that
// every problem in a file is reported at once, each with its line, field and fix.
package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits of what is read. The API server itself takes 3 MiB an object; a List holds many.
const (
	MaxFileSize     = 128 << 20
	MaxDocumentSize = 16 << 20
	MaxDepth        = 100
	// MaxExpansion is how many times over aliases may multiply a document.
	MaxExpansion = 100
)

// Read returns the objects in a file, and Problems if any part of it is unreadable.
func Read(name string, r io.Reader) ([]*Document, error) {
	var documents []*Document
	var problems Problems
	for document, problem := range Documents(name, r) {
		if problem != nil {
			problems = append(problems, *problem)
			continue
		}
		documents = append(documents, document)
	}
	return documents, problems.Err()
}

// Documents yields each object in a file, or the problem that hides it, and then goes on with the
// next. Empty documents are skipped, and a List yields its items.
func Documents(name string, r io.Reader) iter.Seq2[*Document, *Problem] {
	return func(yield func(*Document, *Problem) bool) {
		text, problem := readText(name, r)
		if problem != nil {
			yield(nil, problem)
			return
		}
		for part := range split(name, text) {
			roots, problem := part.parse()
			for _, root := range roots {
				if !part.objects(root, yield) {
					return
				}
			}
			if problem != nil && !yield(nil, problem) {
				return
			}
		}
	}
}

func readText(name string, r io.Reader) ([]byte, *Problem) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), MaxFileSize+1))
	if err != nil {
		return nil, &Problem{File: name, Message: err.Error()}
	}
	if len(text) > MaxFileSize {
		return nil, &Problem{File: name, Message: fmt.Sprintf("the file is larger than %d MiB; split it", MaxFileSize>>20)}
	}
	number := 0
	for line := range bytes.Lines(text) {
		number++
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, &Problem{File: name, Line: number, Message: "this is not UTF-8 text; save the file as UTF-8"}
		}
	}
	return text, nil
}

// A part is the text between two "---" lines. Like kubectl, we parse each by itself.
type part struct {
	file   string
	text   []byte
	offset int // lines before it in the file
}

func split(file string, text []byte) iter.Seq[part] {
	return func(yield func(part) bool) {
		var start, end, offset, lines int
		for line := range bytes.Lines(text) {
			lines++
			if isSeparator(line) {
				if !yield(part{file, text[start:end], offset}) {
					return
				}
				start, offset = end+len(line), lines
			}
			end += len(line)
		}
		yield(part{file, text[start:], offset})
	}
}

func isSeparator(line []byte) bool {
	rest, found := bytes.CutPrefix(line, []byte("---"))
	if !found {
		return false
	}
	rest = bytes.TrimSpace(rest)
	return len(rest) == 0 || rest[0] == '#'
}

func (p part) problem(line int, format string, args ...any) *Problem {
	return &Problem{File: p.file, Line: p.offset + line, Message: fmt.Sprintf(format, args...)}
}

func (p part) parse() ([]*yaml.Node, *Problem) {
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
	budget := min(MaxExpansion*len(p.text), 2*MaxDocumentSize)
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

// checkLimits follows aliases, so it also ends cycles; later walks need no guard of their own.
func (p part) checkLimits(node *yaml.Node, depth int, budget *int) *Problem {
	if depth > MaxDepth {
		return p.problem(node.Line, "values are nested more than %d deep; flatten them, or remove the alias that refers to itself", MaxDepth)
	}
	node = resolve(node)
	if *budget -= 1 + len(node.Value); *budget < 0 {
		return p.problem(node.Line, "aliases make the document more than %d times as large, or larger than %d MiB; use fewer", MaxExpansion, 2*MaxDocumentSize>>20)
	}
	for _, child := range node.Content {
		if problem := p.checkLimits(child, depth+1, budget); problem != nil {
			return problem
		}
	}
	return nil
}

func (p part) objects(root *yaml.Node, yield func(*Document, *Problem) bool) bool {
	root = resolve(root)
	if isNull(root) {
		return true
	}
	if root.Kind != yaml.MappingNode {
		return yield(nil, p.problem(root.Line, "found %s where an object with apiVersion and kind is due; put --- between objects", describe(root)))
	}
	document := newDocument(p, root)
	items := document.child(root, "items").value
	if items == nil || items.Kind != yaml.SequenceNode || !strings.HasSuffix(document.Kind, "List") {
		return yield(document, nil)
	}
	for _, item := range items.Content {
		if !p.objects(item, yield) {
			return false
		}
	}
	return true
}
