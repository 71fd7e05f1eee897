package jenkins

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/exec"

	"majordomo/api/v1alpha2"
	"majordomo/internal/instance"
	"majordomo/internal/podaccess"
)

const (
	queryTimeout   = 2 * time.Minute
	backupTimeout  = 30 * time.Minute
	restoreTimeout = 2 * time.Hour

	maxInterval = 1 << 31
)

// sidecar is how one pod is backed up and restored.
type sidecar struct {
	Backup  command `json:"backup"`
	Restore command `json:"restore,omitzero"`
	Latest  command `json:"latest,omitzero"`
	// Interval is in seconds.
	Interval uint64 `json:"interval,omitempty"`
	// Parting asks for a last backup before the pod goes.
	Parting bool `json:"parting,omitempty"`
	// BesideStore is set if the pod's supervisor takes snapshots too.
	BesideStore bool `json:"besideStore,omitempty"`
}

type command struct {
	// Title names the command for a person.
	Title     string   `json:"title"`
	Container string   `json:"container"`
	Words     []string `json:"words"`
	// own marks a command of ours, whose errors hold no secret.
	own bool
}

func ownCommand(title, container string, words ...string) command {
	return command{Title: title, Container: container, Words: words, own: true}
}

// sidecarOf reads a spec, with or without its defaults. It is nil for one that has no backup command.
func sidecarOf(spec *v1alpha2.JenkinsSpec) *sidecar {
	read := func(title, container string, action v1alpha2.Handler) command {
		if container == "" || action.Exec == nil || len(action.Exec.Command) == 0 {
			return command{}
		}
		return command{Title: title, Container: container, Words: action.Exec.Command}
	}
	s := &sidecar{
		Backup:      read("spec.backup.action", spec.Backup.ContainerName, spec.Backup.Action),
		Restore:     read("spec.restore.action", spec.Restore.ContainerName, spec.Restore.Action),
		Latest:      read("spec.restore.getLatestAction", spec.Restore.ContainerName, spec.Restore.GetLatestAction),
		Interval:    spec.Backup.Interval,
		Parting:     spec.Backup.MakeBackupBeforePodDeletion,
		BesideStore: spec.History != nil && !spec.History.Disabled,
	}
	if s.Backup.Words == nil {
		return nil
	}
	return s
}

// noteSidecar records on a pod the commands that it was made for.
func noteSidecar(pod *corev1.Pod, s *sidecar) {
	if s != nil {
		annotate(pod, instance.SidecarAnnotation, s)
	}
}

func (p *pass) sidecar() *sidecar { return annotation[sidecar](p.pod, instance.SidecarAnnotation) }

func (p *pass) access(pod string) podaccess.Pod {
	return podaccess.Pod{Config: p.errands.config, Namespace: p.jenkins.Namespace, Name: pod}
}

// exitError is a command that ran to its end, and failed.
type exitError string

func (e exitError) Error() string { return string(e) }

// knownCause is all of a user's command's output that may reach a condition: the rest could hold a secret.
var knownCause = regexp.MustCompile(`No space left on device|Disk quota exceeded|Permission denied|Read-only file system|` +
	`No such file or directory|Input/output error|command not found|executable file not found`)

// run returns the end of what the command printed.
func (c command) run(ctx context.Context, pod podaccess.Pod, timeout time.Duration, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var stdout, stderr tail
	if err := pod.Exec(ctx, c.Container, slices.Concat(c.Words, args), nil, &stdout, &stderr); err != nil {
		return "", c.explain(ctx, pod, timeout, err, &stderr)
	}
	return string(stdout), nil
}

func (c command) explain(ctx context.Context, pod podaccess.Pod, timeout time.Duration, err error, stderr *tail) error {
	detail := fmt.Sprintf("; see: kubectl logs %s --namespace %s --container %s", pod.Name, pod.Namespace, c.Container)
	if c.own {
		first, _, _ := strings.Cut(strings.TrimSpace(string(*stderr)), "\n")
		detail = fmt.Sprintf(" in pod %s: %.200s", pod.Name, first)
	}
	if known := knownCause.Find(*stderr); known != nil {
		detail = fmt.Sprintf(" (%s)%s", known, detail)
	}
	if ctx.Err() != nil {
		return fmt.Errorf("%s did not end within %s%s", c.Title, timeout, detail)
	}
	if exit, exited := errors.AsType[exec.CodeExitError](err); exited {
		return exitError(fmt.Sprintf("%s ended with status %d%s", c.Title, exit.Code, detail))
	}
	return fmt.Errorf("%s cannot be run in container %s: %w", c.Title, c.Container, errors.Unwrap(err))
}

// latest asks for the highest stored number. It is 0 if nothing is stored.
func (s *sidecar) latest(ctx context.Context, pod podaccess.Pod) (uint64, error) {
	output, err := s.Latest.run(ctx, pod, queryTimeout)
	if err != nil {
		return 0, err
	}
	return s.parseLatest(output)
}

func (s *sidecar) parseLatest(output string) (uint64, error) {
	if output = strings.TrimSpace(output); output == "-1" {
		return 0, nil
	}
	// The API's integers are signed.
	number, err := strconv.ParseUint(output, 10, 62)
	if err != nil || number == 0 {
		return 0, fmt.Errorf("%s must print only the newest backup's number, or -1 if there is none: send its other output to standard error", s.Latest.Title)
	}
	return number, nil
}

// tail keeps the end of a stream.
type tail []byte

func (t *tail) Write(data []byte) (int, error) {
	const kept = 4 << 10
	*t = append(*t, data...)
	*t = (*t)[max(0, len(*t)-kept):]
	return len(data), nil
}
