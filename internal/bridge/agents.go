package bridge

import (
	"io/fs"
	"strings"
)

// AgentScript is the Groovy of the agent verbs as one text, for a Jenkins without the bridge.
func AgentScript() string {
	var script strings.Builder
	names, _ := fs.Glob(sources, "groovy/Agent*.groovy")
	for _, name := range names {
		source, _ := sources.ReadFile(name)
		script.Write(source)
	}
	return script.String()
}
