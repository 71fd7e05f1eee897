// Package schemas holds what the CRDs' schemas check or fill in. Parsing the CRDs themselves would
// take as long as all the rest of a command.
package schemas

import (
	_ "embed"
	"encoding/json"
	"sync"

	"majordomo/internal/manifest"
)

//go:generate go run ./generate

var (
	//go:embed jenkins.json
	jenkins []byte
	//go:embed agentpools.json
	agentPool []byte
)

// The schema of each kind.
var (
	Jenkins   = parseOnce(jenkins)
	AgentPool = parseOnce(agentPool)
)

func parseOnce(text []byte) func() *manifest.Schema {
	return sync.OnceValue(func() (schema *manifest.Schema) {
		if err := json.Unmarshal(text, &schema); err != nil {
			panic(err) // the file is part of the program
		}
		return schema
	})
}
