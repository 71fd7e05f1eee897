package jenkins

import (
	"context"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"majordomo/internal/bundle"
	"majordomo/internal/instance"
	"majordomo/internal/podaccess"
)

//go:embed adopt_drain.groovy
var drainScript string

const (
	drainPoll = 2 * time.Second
	// drainHold is how long each call holds new builds back. It spans the pod's deletion.
	drainHold = 45 * time.Second
	// drainSilence is how long Jenkins may fail to answer, and abortWait how long aborted builds may take to end.
	drainSilence = 30 * time.Second
	abortWait    = 30 * time.Second
	maxAwaited   = 20
)

var errRefused = errors.New("the script console does not take the Jenkins Operator's credentials")

var accountToken = ownCommand("reading the service account's token", instance.MasterContainer, "cat", "/var/run/secrets/kubernetes.io/serviceaccount/token")

// restDrain drains an adopted Jenkins with the credentials that the Jenkins Operator used.
type restDrain struct {
	pod    podaccess.Pod
	client *http.Client
	prefix string
	// authorization is empty for a Jenkins that takes its service account's token.
	authorization string
	timeout       time.Duration
}

func (p *pass) drainsByREST() bool { return p.adopted() && isRunning(p.pod, instance.MasterContainer) }

// planDrain returns nil for a pod that needs none.
func (p *pass) planDrain(ctx context.Context) (*restDrain, error) {
	adoption := p.adoption()
	if !p.drainsByREST() || adoption == nil {
		return nil, nil
	}
	in, _ := instance.New(p.jenkins, p.Platform) // even an invalid spec has its defaults
	drain := &restDrain{pod: p.access(p.pod.Name), prefix: adoption.Prefix, timeout: in.Spec.DrainTimeout.Duration}
	if drain.client = drain.pod.HTTPClient(); adoption.ByAccount {
		return drain, nil
	}
	var secret corev1.Secret
	_, err := find(ctx, p.live, p.key(bundle.CredentialsName(p.jenkins.Name)), &secret)
	drain.authorization = "Basic " + base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%s:%s", secret.Data[bundle.UserKey], secret.Data[bundle.TokenKey]))
	return drain, err
}

// run waits for the running builds, and aborts those that outlast the deadline. New ones stay queued until ctx ends.
func (d *restDrain) run(ctx context.Context, self *errand) error {
	if d == nil {
		return nil
	}
	if d.authorization == "" {
		token, err := accountToken.run(ctx, d.pod, queryTimeout)
		if err != nil {
			return err
		}
		d.authorization = "Bearer " + strings.TrimSpace(token)
	}
	deadline, answered := time.Now().Add(d.timeout), time.Now()
	defer func() { go d.hold(ctx) }()
	for {
		builds, err := d.call(ctx, time.Now().After(deadline))
		if err == nil {
			answered, builds = time.Now(), builds[:min(len(builds), maxAwaited)]
			if before := self.waitingFor.Swap(&builds); before == nil || !slices.Equal(*before, builds) {
				self.wake()
			}
			if len(builds) == 0 || time.Since(deadline) > abortWait {
				return nil
			}
		} else if errors.Is(err, errRefused) || time.Since(answered) > drainSilence {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(drainPoll):
		}
	}
}

// hold keeps new builds back while the history is being saved.
func (d *restDrain) hold(ctx context.Context) {
	defer d.client.CloseIdleConnections()
	for renew := time.Tick(drainHold / 3); ; {
		select {
		case <-ctx.Done():
			return
		case <-renew:
			_, _ = d.call(ctx, false) // the next call may succeed
		}
	}
}

func (d *restDrain) call(ctx context.Context, abort bool) (builds []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, drainSilence)
	defer cancel()
	form := url.Values{"script": {fmt.Sprintf("%s\nprint(drain(%d, %t))", drainScript, drainHold.Milliseconds(), abort)}}
	address := fmt.Sprintf("http://127.0.0.1:%d%s/scriptText", bundle.HTTPPort, d.prefix)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, strings.NewReader(form.Encode()))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Authorization": {d.authorization}, "Content-Type": {"application/x-www-form-urlencoded"}}
	response, err := d.client.Do(request)
	if err != nil {
		return nil, fmt.Errorf("Jenkins does not answer: %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusServiceUnavailable {
		return nil, errors.New("Jenkins is starting or stopping")
	} else if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%w: HTTP %d", errRefused, response.StatusCode)
	}
	if json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&builds) != nil {
		return nil, errors.New("the script that drains Jenkins does not work in this version of it")
	}
	return builds, nil
}
