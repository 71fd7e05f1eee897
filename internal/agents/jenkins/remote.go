package jenkins

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync"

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

// Remote calls the agent verbs of any Jenkins, and installs the hook when it is missing or outdated.
type Remote struct {
	URL, User, Token string
	// SkipInitScript leaves Jenkins' home alone. After a restart, used agents are then not fenced
	// until the hook is installed again.
	SkipInitScript bool
	Log            *slog.Logger

	installing sync.Mutex
}

var (
	errNoHook = errors.New("the agent hook is not installed")
	transport = func() *http.Transport {
		transport := http.DefaultTransport.(*http.Transport).Clone()
		transport.MaxIdleConnsPerHost = 16
		return transport
	}()
)

// Call implements Caller.
func (r *Remote) Call(ctx context.Context, verb string, request, answer any) error {
	if err := r.call(ctx, verb, request, answer); !errors.Is(err, errNoHook) {
		return err
	}
	if err := r.installOnce(ctx); err != nil {
		return err
	}
	return r.call(ctx, verb, request, answer)
}

func (r *Remote) installOnce(ctx context.Context) error {
	r.installing.Lock()
	defer r.installing.Unlock()
	if err := r.probe(ctx); !errors.Is(err, errNoHook) {
		return err
	}
	return r.install(ctx)
}

func (r *Remote) probe(ctx context.Context) error {
	return r.call(ctx, "state", agents.Query{Pools: []agents.Selector{}}, &agents.State{})
}

func (r *Remote) call(ctx context.Context, verb string, request, answer any) error {
	encoded, err := json.Marshal(request)
	if err != nil {
		return err
	}
	status, body, err := r.post(ctx, "majordomo-agents/verb", url.Values{"verb": {verb}, "request": {string(encoded)}})
	if status == http.StatusNotFound {
		return errNoHook
	} else if err != nil {
		return err
	}
	var envelope struct {
		Version int
		Result  json.RawMessage
		Error   string
	}
	switch {
	case json.Unmarshal(body, &envelope) != nil:
		return fmt.Errorf("%s did not answer as Jenkins does; check jenkins.url, and that no sign-on page stands before it", r.URL)
	case envelope.Version < hookVersion:
		return errNoHook
	case envelope.Error != "":
		return errors.New(envelope.Error)
	}
	return json.Unmarshal(envelope.Result, answer)
}

func (r *Remote) post(ctx context.Context, path string, form url.Values) (status int, body []byte, err error) {
	address := strings.TrimRight(r.URL, "/") + "/" + path
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, strings.NewReader(form.Encode()))
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded; charset=UTF-8")
	request.SetBasicAuth(r.User, r.Token)
	status, body, err = exchange(transport, request)
	switch {
	case err != nil:
		err = fmt.Errorf("reaching %s: %w", r.URL, err)
	case status == http.StatusUnauthorized:
		err = agents.Problemf(agents.ReasonBadKey, "%s refused the token of %s; make an API token on that user's Security page", r.URL, r.User)
	case status == http.StatusForbidden:
		err = agents.Problemf(agents.ReasonForbidden, "%s answered 403; give %s the Overall/Administer permission, and use an API token, not a password", r.URL, r.User)
	case status == http.StatusServiceUnavailable:
		err = fmt.Errorf("%s is starting or stopping", r.URL)
	case status/100 == 3:
		err = fmt.Errorf("%s answered with a redirect; set jenkins.url to the address that it leads to", r.URL)
	case status != http.StatusOK:
		err = fmt.Errorf("%s answered %d; check jenkins.url", address, status)
	}
	return status, body, err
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
