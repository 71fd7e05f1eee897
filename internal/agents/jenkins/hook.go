package jenkins

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"majordomo/internal/agents"
	"majordomo/internal/bridge"
)

const (
	// hookVersion rises with each change to the Groovy. Its answers only ever gain fields, so a
	// newer hook is left in place, and two releases that share a Jenkins do not replace each other's.
	hookVersion = 2
	// InitScript is where the hook is kept, in Jenkins' home.
	InitScript = "init.groovy.d/majordomo_agents.groovy"
	marker     = "majordomo-agents-done"
)

// Hook is the script that serves the agent verbs, from the script console or from init.groovy.d.
func Hook() string {
	return fmt.Sprintf("%s\nAgentAction.mount(%d)\n", bridge.AgentScript(), hookVersion)
}

// run returns what a script printed. The console answers 200 even to one that fails.
func (r *Remote) run(ctx context.Context, script string) (string, error) {
	_, body, err := r.post(ctx, "scriptText", url.Values{"script": {script + "\nprintln('" + marker + "')"}})
	if err != nil {
		return "", err
	}
	output, done := strings.CutSuffix(strings.TrimSpace(string(body)), marker)
	if !done {
		return "", agents.Problemf(agents.ReasonRefused, "the script console of %s answered: %.300s", r.URL, strings.Join(strings.Fields(output), " "))
	}
	return strings.TrimSpace(output), nil
}

const initScriptFile = "new File(jenkins.model.Jenkins.get().rootDir, '" + InitScript + "')"

// install saves the hook in the script that mounts it. Jenkins finishes a script whose caller has
// given up, and a hook that answers is not installed again.
func (r *Remote) install(ctx context.Context) error {
	script := Hook()
	if !r.SkipInitScript {
		script += fmt.Sprintf(`try {
    File file = %s
    file.parentFile.mkdirs()
    new hudson.util.TextFile(file).write(new String('%s'.decodeBase64(), 'UTF-8'))
} catch (IOException failure) { println failure }`, initScriptFile, base64.StdEncoding.EncodeToString([]byte(Hook())))
	}
	unsaved, err := r.run(ctx, script)
	switch {
	case err != nil:
		return fmt.Errorf("installing the agent hook (it needs Jenkins 2.462.3 or newer; without a script console, save `majordomo agents hook` as %s): %w", InitScript, err)
	case r.SkipInitScript:
		r.Log.Info("agent hook installed", "jenkins", r.URL)
	case unsaved != "":
		r.Log.Warn("the hook could not be saved, so a used agent may take a second build just after Jenkins restarts; save `majordomo agents hook` there yourself", "file", InitScript, "error", unsaved)
	default:
		r.Log.Info("agent hook installed, and saved in Jenkins' home", "jenkins", r.URL, "file", InitScript)
	}
	return nil
}

// Check proves that the hook answers or can be installed, and changes nothing.
func (r *Remote) Check(ctx context.Context) error {
	if err := r.probe(ctx); !errors.Is(err, errNoHook) {
		return err
	}
	older, err := r.run(ctx, "println(jenkins.model.Jenkins.getVersion()?.isOlderThan(new hudson.util.VersionNumber('2.462.3')))")
	if older == "true" {
		return agents.Problemf(agents.ReasonRefused, "%s is too old; upgrade it to Jenkins 2.462.3 or newer", r.URL)
	}
	return err
}

// Uninstall removes the hook and its file, unless some pool still has a node that needs its fence.
func (r *Remote) Uninstall(ctx context.Context) (removed bool, err error) {
	output, err := r.run(ctx, bridge.AgentScript()+
		"\nif (Jenkins.get().nodes.any { AgentMarks.of(it) }) { println('in use') } else { AgentAction.unmount(); "+initScriptFile+".delete() }")
	return err == nil && output == "", err
}
