package manifest

import (
	"io"

	"go.yaml.in/yaml/v3"
)

// Entries returns the items of a file that is one list, such as watches.yaml.
func Entries(name string, r io.Reader) ([]*Document, error) {
	parts, problem := Split(name, r)
	if problem != nil {
		return nil, Problems{*problem}
	}
	var documents []*Document
	for part := range parts {
		roots, problem := part.parse()
		if problem != nil {
			return nil, Problems{*problem}
		}
		for _, root := range roots {
			if root = resolve(root); isNull(root) {
				continue
			}
			if root.Kind != yaml.SequenceNode {
				return nil, Problems{*part.problem(root.Line, `found %s where a list is due; start each entry with "- "`, describe(root))}
			}
			for _, item := range root.Content {
				if item = resolve(item); item.Kind != yaml.MappingNode {
					return nil, Problems{*part.problem(item.Line, "found %s where an entry is due; write it as keys with values", describe(item))}
				}
				document, problem := part.object(item)
				if problem != nil {
					return nil, Problems{*problem}
				}
				documents = append(documents, document)
			}
		}
	}
	return documents, nil
}
