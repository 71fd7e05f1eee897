package harness

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"time"
)

// Request is one call to the API server by a service account, such as the manager's or a pod's.
type Request struct {
	Verb      string
	User      struct{ Username string }
	Time      time.Time                                               `json:"requestReceivedTimestamp"`
	Object    struct{ Resource, Subresource, Namespace, Name string } `json:"objectRef"`
	UserAgent string
}

func (r Request) String() string {
	return fmt.Sprintf("%s %s by %s", r.Verb, path.Join(r.Object.Resource, r.Object.Name, r.Object.Subresource), r.User.Username)
}

// Requests reads from the audit log what service accounts have asked of the namespace since a time.
func (n *Namespace) Requests(since time.Time) []Request {
	n.t.Helper()
	log, err := os.Open(Cluster(n.t).AuditLog())
	n.check(err)
	defer log.Close()
	var requests []Request
	for lines := json.NewDecoder(log); ; {
		var request Request
		err := lines.Decode(&request)
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) { // the last line may be half written
			return requests
		}
		n.check(err)
		if request.Object.Namespace == n.Name && !request.Time.Before(since) {
			requests = append(requests, request)
		}
	}
}

// Writes is Requests without the reads.
func (n *Namespace) Writes(since time.Time) []Request {
	n.t.Helper()
	return slices.DeleteFunc(n.Requests(since), func(request Request) bool {
		return slices.Contains([]string{"get", "list", "watch"}, request.Verb)
	})
}
