// Package manifest reads Kubernetes YAML and JSON as kubectl does, but keeps positions, so that
// every problem in a file is reported at once, each with its line, field and fix.
package manifest

import (
	"bytes"
	"fmt"
	"io"
	"iter"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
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
		parts, problem := Split(name, r)
		if problem != nil {
			yield(nil, problem)
			return
		}
		for part := range parts {
			for document, problem := range part.Documents() {
				if !yield(document, problem) {
					return
				}
			}
		}
	}
}

// Split reads a file and cuts it into parts, which may then be parsed in any order.
func Split(name string, r io.Reader) (iter.Seq[*Part], *Problem) {
	text, problem := readText(name, r)
	return split(name, text), problem
}

func readText(name string, r io.Reader) ([]byte, *Problem) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), MaxFileSize+1))
	if err != nil {
		return nil, &Problem{File: name, Message: err.Error()}
	}
	if len(text) > MaxFileSize {
		return nil, &Problem{File: name, Message: fmt.Sprintf("the file is larger than %d MiB; split it", MaxFileSize>>20)}
	}
	number, separators := 0, 0
	for line := range bytes.Lines(text) {
		number++
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, &Problem{File: name, Line: number, Message: "this is not UTF-8 text; save the file as UTF-8"}
		}
		if isSeparator(line) {
			if separators++; separators > maxDocuments {
				return nil, &Problem{File: name, Line: number, Message: fmt.Sprintf("the file has more than %d documents; split it", maxDocuments)}
			}
		}
	}
	return text, nil
}

func split(file string, text []byte) iter.Seq[*Part] {
	return func(yield func(*Part) bool) {
		var start, end, offset, lines int
		for line := range bytes.Lines(text) {
			lines++
			if isSeparator(line) {
				if !yield(&Part{file, text[start:end], offset}) {
					return
				}
				start, offset = end+len(line), lines
			}
			end += len(line)
		}
		yield(&Part{file, text[start:], offset})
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
