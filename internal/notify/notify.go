// Package notify tells people of events, by chat, mail or webhook. Nothing that it reports of a
// failure comes from a Secret or from the other side's answer, but for a status code.
package notify

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	"majordomo/api/v1alpha2"
)

// maxMessage keeps a message, once escaped, within what Teams takes.
const maxMessage = 2500

// Event is something that happened to a Jenkins.
type Event struct {
	Namespace, Name string
	// URL is Jenkins' own, if known.
	URL     string
	Warning bool
	// Phase is base or user.
	Phase           string
	Reason, Message string
	// Occasion tells apart events that read the same and are both news.
	Occasion string
}

// Channel is one valid entry of spec.notifications.
type Channel struct {
	v1alpha2.Notification
	Index int
	Owner Owner
}

// Owner is the resource that a channel belongs to.
type Owner interface {
	// Secret returns a Secret's data, or nothing if it does not exist.
	Secret(ctx context.Context, name string) (map[string][]byte, error)
	// TrustedCA returns further authorities in PEM, or nothing.
	TrustedCA(ctx context.Context) (string, error)
	// Failed shows that the channel does not work.
	Failed(message string)
}

// notice is an event as one channel gets it.
type notice struct {
	Event
	// ID is the same in each try.
	ID   string
	Time time.Time
}

func newNotice(event Event, verbose bool) notice {
	if !verbose {
		event.Message, _, _ = strings.Cut(strings.TrimSpace(event.Message), "\n")
	}
	if len(event.Message) > maxMessage {
		event.Message = strings.ToValidUTF8(event.Message[:maxMessage], "") + "…"
	}
	now := time.Now().UTC()
	return notice{Event: event, ID: digest(event, now), Time: now}
}

func digest(values ...any) string {
	sum := sha256.Sum256(fmt.Append(nil, values...))
	return hex.EncodeToString(sum[:16])
}

// byLevel picks the value for the notice's level.
func (n notice) byLevel(info, warning string) string {
	if n.Warning {
		return warning
	}
	return info
}

func (n notice) Level() string { return n.byLevel("info", "warning") }

// Title is the Jenkins Operator's, which people's filters match.
func (n notice) Title() string { return "Jenkins Operator reconciliation " + n.Level() }

// Lines says what happened and, for a warning, where to go on.
func (n notice) Lines() []string {
	lines := []string{n.Reason + ": " + n.Message}
	if n.Warning {
		lines = append(lines, n.nextStep())
	}
	return lines
}

func (n notice) nextStep() string {
	return fmt.Sprintf("For the present state, run: kubectl describe jenkins %s --namespace %s", n.Name, n.Namespace)
}

// kind names the channel that the entry uses: the first that is set.
func (c Channel) kind() (string, func(context.Context, *attempt) error) {
	switch {
	case c.Slack != nil:
		return "slack", postJSON(c.Slack, slackMessage)
	case c.Teams != nil:
		return "teams", postJSON(c.Teams, teamsMessage)
	case c.Mailgun != nil:
		return "mailgun", sendByMailgun
	case c.SMTP != nil:
		return "smtp", sendBySMTP
	default:
		return "webhook", postJSON(c.Webhook, webhookMessage)
	}
}

func (c Channel) String() string {
	kind, _ := c.kind()
	if c.Name == "" {
		return fmt.Sprintf("spec.notifications[%d].%s", c.Index, kind)
	}
	return fmt.Sprintf("spec.notifications[%d].%s (%s)", c.Index, kind, c.Name)
}
