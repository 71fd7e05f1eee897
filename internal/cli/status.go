package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"majordomo/api/v1alpha2"
	"majordomo/internal/cli/command"
)

func statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status [NAME]",
		Short: "Say how each Jenkins is, and what to do if it is not well",
		Long: `Without a name, list the namespace's Jenkins and AgentPool resources, and what is wrong with each.
With one, show that Jenkins in detail. The exit status is 1 unless all are ready or suspended.`,
		Example: `  majordomo status -A
  majordomo status example
  kubectl apply -f jenkins.yaml && majordomo status example --wait 10m`,
	}
	format := command.AddFormatFlag(cmd)
	everywhere := cmd.Flags().BoolP("all-namespaces", "A", false, "list all namespaces")
	limit := cmd.Flags().Duration("wait", 0, "first wait this long for the Jenkins to be ready or stalled")
	cmd.PreRunE = func(_ *cobra.Command, args []string) error {
		if *everywhere && (len(args) > 0 || *limit > 0) {
			return command.Usagef("-A only lists; give one Jenkins its namespace with -n")
		}
		return nil
	}
	return inCluster(cmd, func(ctx context.Context, s *session, args []string) error {
		if len(args) == 0 && *limit == 0 {
			if *everywhere {
				s.Namespace = metav1.NamespaceAll
			}
			return s.overview(ctx, format)
		}
		jenkins, err := s.jenkins(ctx, args)
		if err == nil && *limit > 0 {
			_, err = s.await(ctx, jenkins, *limit, func(stuck bool) (bool, error) { return stuck || summarize(jenkins).well(), nil })
		}
		if err != nil {
			return err
		}
		return s.detail(ctx, jenkins, format)
	})
}

// A summary is one line of the overview.
type summary struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	verdict
	Suspended    bool               `json:"suspended,omitempty"`
	Version      string             `json:"version,omitempty"`
	URL          string             `json:"url,omitempty"`
	LastSnapshot *metav1.Time       `json:"lastSnapshot,omitempty"`
	Agents       *agentCounts       `json:"agents,omitempty"`
	Conditions   []metav1.Condition `json:"conditions"`
}

type agentCounts struct {
	Queued   int32 `json:"queued"`
	Starting int32 `json:"starting"`
	Idle     int32 `json:"idle"`
	Busy     int32 `json:"busy"`
}

func summarize(jenkins *v1alpha2.Jenkins) summary {
	status := &jenkins.Status
	return summary{
		Kind: jenkinsKind, Namespace: jenkins.Namespace, Name: jenkins.Name, verdict: verdictOn(jenkins), Suspended: jenkins.Spec.Suspend,
		Version: status.Version, URL: status.URL, LastSnapshot: status.LastSnapshotTime, Conditions: status.Conditions,
	}
}

func summarizePool(pool *v1alpha2.AgentPool) summary {
	status := &pool.Status
	return summary{
		Kind: poolKind, Namespace: pool.Namespace, Name: pool.Name, verdict: judge(pool, status.ObservedGeneration, status.Conditions),
		Agents: &agentCounts{status.Queued, status.Starting, status.Idle, status.Busy}, Conditions: status.Conditions,
	}
}

func (s summary) well() bool { return s.Ready || s.Suspended && !s.Stalled }

// troubles lists why the resource is not ready, and what Ready does not wait for.
func (s summary) troubles() []string {
	var troubles []string
	if !s.well() {
		troubles = append(troubles, s.String())
	}
	for _, kind := range []string{v1alpha2.ConditionSeeded, v1alpha2.ConditionBackedUp, v1alpha2.ConditionSecure, "CanGrow"} {
		if c := meta.FindStatusCondition(s.Conditions, kind); c != nil && c.Status == metav1.ConditionFalse && c.Message != s.Message {
			troubles = append(troubles, c.Reason+": "+c.Message)
		}
	}
	return troubles
}

func (s *session) overview(ctx context.Context, format *command.Format) error {
	var jenkinses v1alpha2.JenkinsList
	var pools v1alpha2.AgentPoolList
	if err := s.client.List(ctx, &jenkinses, client.InNamespace(s.Namespace)); err != nil {
		return err
	}
	if err := s.client.List(ctx, &pools, client.InNamespace(s.Namespace)); err != nil {
		s.cmd.PrintErrln("Agent pools are left out:", s.Explain(err))
	}
	summaries := []summary{}
	for i := range jenkinses.Items {
		summaries = append(summaries, summarize(&jenkinses.Items[i]))
	}
	for i := range pools.Items {
		summaries = append(summaries, summarizePool(&pools.Items[i]))
	}

	var err error
	switch {
	case format.JSON():
		err = command.PrintJSON(s.cmd, summaries)
	case len(summaries) > 0:
		err = s.printOverview(summaries)
	case s.Namespace == metav1.NamespaceAll:
		s.cmd.PrintErrln("The cluster has no Jenkins; create one with kubectl apply.")
	default:
		s.cmd.PrintErrf("Namespace %s has no Jenkins; %s.\n", s.Namespace, findElsewhere)
	}
	if err == nil && slices.ContainsFunc(summaries, func(s summary) bool { return !s.well() }) {
		return command.ErrFinding
	}
	return err
}

func (s *session) printOverview(summaries []summary) error {
	var troubles strings.Builder
	rows := []string{"NAMESPACE\tKIND\tNAME\tREADY\tREASON\tDETAIL"}
	for _, line := range summaries {
		detail := fmt.Sprintf("version %s, last snapshot %s", cmp.Or(line.Version, "unknown"), ago(line.LastSnapshot))
		if a := line.Agents; a != nil {
			detail = fmt.Sprintf("%d queued, %d starting, %d idle, %d busy", a.Queued, a.Starting, a.Idle, a.Busy)
		}
		ready := map[bool]string{true: "yes", false: "no"}[line.Ready]
		rows = append(rows, strings.Join([]string{line.Namespace, line.Kind, line.Name, ready, line.Reason, detail}, "\t"))
		for _, trouble := range line.troubles() {
			fmt.Fprintf(&troubles, "\n%s/%s: %s", line.Namespace, line.Name, indented(trouble))
		}
	}
	err := command.PrintTable(s.cmd, rows)
	if troubles.Len() > 0 {
		s.printf("%s\n", &troubles)
	}
	return err
}

func ago(t *metav1.Time) string {
	if t.IsZero() {
		return "never"
	}
	return duration.HumanDuration(max(time.Since(t.Time), 0)) + " ago"
}

// indented sets a message's later lines in. Messages quote build logs, so it also disarms terminal escapes.
func indented(message string) string {
	return strings.NewReplacer("\n", "\n    ", "\t", " ", "\r", "", "\x1b", "^[").Replace(strings.TrimSpace(message))
}
