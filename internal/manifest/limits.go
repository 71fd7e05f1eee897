package manifest

import "go.yaml.in/yaml/v3"

// Limits of what is read. The API server itself takes 3 MiB an object; a List holds many.
const (
	MaxFileSize     = 128 << 20
	MaxDocumentSize = 16 << 20
	maxDocuments    = 500_000
	MaxDepth        = 100
	// maxExpansion is how many times over aliases may multiply a document.
	maxExpansion = 100
	// maxValues bounds what one object takes once decoded, where "{}" may become a whole container.
	maxValues = 200_000
)

// checkLimits follows aliases, so it also ends cycles; later walks need no guard of their own.
func (p *Part) checkLimits(node *yaml.Node, depth int, budget *int) *Problem {
	if depth > MaxDepth {
		return p.problem(node.Line, "values are nested more than %d deep; flatten them, or remove the alias that refers to itself", MaxDepth)
	}
	node = resolve(node)
	if *budget -= 1 + len(node.Value); *budget < 0 {
		return p.problem(node.Line, "aliases make the document more than %d times as large, or larger than %d MiB; use fewer", maxExpansion, 2*MaxDocumentSize>>20)
	}
	for _, child := range node.Content {
		if problem := p.checkLimits(child, depth+1, budget); problem != nil {
			return problem
		}
	}
	return nil
}

// object returns the mapping at root as a document, unless it holds too much.
func (p *Part) object(root *yaml.Node) (*Document, *Problem) {
	if countValues(root) > maxValues {
		return nil, p.problem(root.Line, "the object has more than %d keys and values, counting each use of an alias; split it", maxValues)
	}
	return newDocument(p, root), nil
}

func countValues(node *yaml.Node) int {
	count := 1
	for _, child := range resolve(node).Content {
		count += countValues(child)
	}
	return count
}
