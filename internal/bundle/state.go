package bundle

import (
	"encoding/json"
	"fmt"
	"time"
)

// Keys of the state's and the bundle's ConfigMaps.
const (
	stateKey  = "state.json"
	lockKey   = "plugins.lock"
	BundleKey = "bundle.json.gz"
	SpecKey   = "resource.json"
)

// State records the revisions of one Jenkins, and the manager's orders. Only the manager writes it.
type State struct {
	Wanted Revision `json:"wanted,omitzero"`
	Good   Revision `json:"good,omitzero"`
	// Failed says why Wanted is not tried again.
	Failed *Problem `json:"failed,omitempty"`
	// Tried is how Wanted's pod was last tried.
	Tried Try `json:"tried,omitzero"`
	// Served is set while the last pod in which Jenkins served is not Good's.
	Served Revision `json:"served,omitzero"`
	// Stop is the UID of the pod that must drain and stop its JVM, and StopTime when it was told.
	Stop     string    `json:"stop,omitempty"`
	StopTime time.Time `json:"stopTime,omitzero"`
	// Restored is the UID of the pod whose sidecar has restored the home.
	Restored string `json:"restored,omitempty"`
	// WentBack is set if it restored an earlier backup on purpose, which no snapshot may undo.
	WentBack bool `json:"wentBack,omitempty"`
	// Recovery is the restore.recoveryOnce that has been dealt with.
	Recovery Recovery `json:"recovery,omitzero"`
	// Lock is the plugin lock of Good.
	Lock string `json:"-"`
}

// Recovery is a request for one of the sidecar's backups. Failure is empty if it was carried out.
type Recovery struct {
	Number  uint64 `json:"number"`
	Failure string `json:"failure,omitempty"`
}

// Revision identifies a bundle.
type Revision struct {
	ID      string `json:"id"`
	PodHash string `json:"podHash"`
	Refresh string `json:"refresh,omitempty"`
	// Secrets names what the Fingerprint of a try covers.
	Secrets []string `json:"secrets,omitempty"`
	// Image is the image as the user wrote it, and Digest what that turned out to be.
	Image  string `json:"image,omitempty"`
	Digest string `json:"digest,omitempty"`
	// HistoryClaim holds the snapshot store, if a claim does.
	HistoryClaim string `json:"historyClaim,omitempty"`
	RestoreFrom  string `json:"restoreFrom,omitempty"`
}

// Try covers what a pod had from outside its revision. If that changes, a failed pod may do better.
type Try struct {
	// Inputs is a fingerprint of the ConfigMaps and Secrets that only the pod reads.
	Inputs      string `json:"inputs,omitempty"`
	PullSecrets string `json:"pullSecrets,omitempty"`
	// Deadline is set if the pod failed for lack of time.
	Deadline time.Duration `json:"deadline,omitempty"`
}

// Former is the revision whose store has the newest history. A restoreFrom that is new leaves it
// behind, and gives the zero Revision; one that was only left in the spec does not.
func (s *State) Former(restoreFrom string) Revision {
	last := s.Good
	if s.Served.ID != "" {
		last = s.Served
	}
	if restoreFrom != "" && restoreFrom != last.RestoreFrom {
		return Revision{}
	}
	return last
}

// Data is the state as a ConfigMap's data. The lock has a key of its own, so that people can copy it.
func (s *State) Data() (map[string]string, error) {
	encoded, err := json.Marshal(s)
	return map[string]string{stateKey: string(encoded), lockKey: s.Lock}, err
}

// ParseState reverses Data.
func ParseState(data map[string]string) (State, error) {
	var state State
	if err := json.Unmarshal([]byte(data[stateKey]), &state); err != nil {
		return State{}, fmt.Errorf("reading %s: %w", stateKey, err)
	}
	state.Lock = data[lockKey]
	return state, nil
}
