package bundle

import (
	"encoding/json"
	"strings"
	"time"
)

// ReportAnnotation holds the supervisor's Report on its pod.
const ReportAnnotation = "jenkins.io/report"

// Phase is what a supervisor is doing with its JVM.
type Phase string

// The phases, in their usual order.
const (
	Preparing Phase = "Preparing" // restoring history and installing plugins
	Starting  Phase = "Starting"
	Serving   Phase = "Serving"
	Draining  Phase = "Draining"
	Stopped   Phase = "Stopped" // on the manager's order, with the last snapshot taken
)

// Stage is the part of the configuration that a problem belongs to.
type Stage string

// The stages.
const (
	BaseStage Stage = "base"
	UserStage Stage = "user"
)

// Report is what a supervisor tells the manager.
type Report struct {
	Phase Phase `json:"phase"`
	// Since is when the phase began.
	Since time.Time `json:"since,omitzero"`
	// Revision is in force, with Lock. Lock is left out once the state holds the same.
	Revision string `json:"revision,omitempty"`
	Lock     string `json:"lock,omitempty"`
	Version  string `json:"version,omitempty"`
	// Credentials is a keyed hash of the user and password in force.
	Credentials string        `json:"credentials,omitempty"`
	Problem     *Problem      `json:"problem,omitempty"`
	WaitingFor  []string      `json:"waitingFor,omitempty"`
	Seeds       []SeedResult  `json:"seeds,omitempty"`
	History     HistoryReport `json:"history,omitzero"`
	// Warnings is nil until the set has been checked.
	Warnings []Warning `json:"warnings,omitzero"`
	// Seconds holds the length of each step of the last start.
	Seconds map[string]float64 `json:"seconds,omitempty"`
}

// Problem is why a revision is not in force.
type Problem struct {
	Revision string `json:"revision,omitempty"`
	// Secrets is the Fingerprint of the Secrets that the revision was tried with.
	Secrets string `json:"secrets,omitempty"`
	Stage   Stage  `json:"stage"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
	// Passing marks an outage elsewhere: it is tried again, and is no cause for a rollback.
	Passing bool `json:"passing,omitempty"`
}

func (p *Problem) Error() string { return p.Message }

// Bars reports whether the problem forbids another try of this revision with these Secrets.
func (p *Problem) Bars(revision, secrets string) bool {
	return p != nil && !p.Passing && p.Revision == revision && p.Secrets == secrets
}

// Fingerprint changes whenever one of the Secrets does. It takes their resource versions by name.
func Fingerprint(versions map[string]string) string { return Hash(versions) }

// SeedResult is the newest finished build of a seed job.
type SeedResult struct {
	ID string `json:"id"`
	// Result is Jenkins' word for it, or empty while a build is queued or running.
	Result string `json:"result,omitempty"`
	Number int    `json:"number,omitempty"`
	Detail string `json:"detail,omitempty"`
}

// HistoryReport is the health of the snapshot store.
type HistoryReport struct {
	LastSnapshot time.Time `json:"lastSnapshot,omitzero"`
	// Reason and Message are set while history is not safe.
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
	// Notice tells of something that happened once, such as a restore from an older snapshot.
	Notice string `json:"notice,omitempty"`
}

// Warning is a security warning that affects the core or a plugin.
type Warning struct {
	ID        string `json:"id"`
	Component string `json:"component"` // name:version
	URL       string `json:"url,omitempty"`
}

// ParseReport reads a pod's annotations. A pod that has not reported gives the zero Report.
func ParseReport(annotations map[string]string) Report {
	var report Report
	if json.Unmarshal([]byte(annotations[ReportAnnotation]), &report) != nil {
		return Report{}
	}
	return report
}

// HistoryUnsafe is the reason of a pod that is kept, since its home holds what the store lacks.
const HistoryUnsafe = "HistoryUnsafe"

// SnapshotFailed is the reason of a HistoryReport whose last snapshot failed.
const SnapshotFailed = "SnapshotFailed"

// AwaitingRestore is the reason of a supervisor that waits for State.Restored.
const AwaitingRestore = "AwaitingRestore"

// ReferenceMissing is the reason of a Jenkins that names an object which does not exist, or is incomplete.
const ReferenceMissing = "ReferenceMissing"

// Shorten cuts a message down to limit bytes and an ellipsis.
func Shorten(message string, limit int) string {
	if len(message) <= limit {
		return message
	}
	return strings.ToValidUTF8(message[:limit], "") + "…"
}
