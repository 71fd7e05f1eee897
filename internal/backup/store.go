// Package backup keeps a Jenkins' history as snapshots, on a volume or in a bucket.
// docs/backup-format.md describes what it writes.
package backup

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"filippo.io/age"

	"majordomo/internal/backup/storage"
)

// Errors that callers tell apart. Any other error may pass with time, and never means "empty".
var (
	ErrSuperseded   = errors.New("a later writer has claimed the store")
	ErrOtherOwner   = errors.New("the store belongs to another Jenkins")
	ErrWrongKey     = errors.New("wrong or missing key")
	ErrDamaged      = errors.New("damaged")
	ErrNotFound     = errors.New("not found")
	ErrHalfRestored = errors.New("the home is half restored: restore it again before backing it up")
)

// S3 names a place in an S3-compatible bucket.
type S3 = storage.S3

// Options say where a store is and whose it is.
type Options struct {
	// Dir or S3 is the place.
	Dir string
	S3  *S3
	// Owner is the Jenkins' "namespace/name".
	Owner string
	// ReadAnyOwner allows reading another owner's store. Writing to one is always refused.
	ReadAnyOwner bool
	// Key is an age identity. Jenkins' key files are stored only when there is one, encrypted.
	Key string
	// Encrypt encrypts everything. A store that is encrypted stays so.
	Encrypt bool
}

// Store reads snapshots; Claim gives the right to write them. It is safe for concurrent use.
type Store struct {
	storage  storage.Storage
	options  Options
	identity *age.X25519Identity
	now      func() time.Time
	grain    time.Duration
	// workers are one more than the cores, since one often waits for a disk.
	workers  int
	sizes    sizes
	decoders sync.Pool

	// damaged holds the IDs of segments that failed a restore or a verification. The next snapshot
	// stores their files afresh.
	damaged damageList

	files, bytes, totalBytes atomic.Int64
}

// sizes shape what is written. Readers do not depend on them.
type sizes struct {
	// segment is the input after which a segment is closed. A larger file gets one to itself.
	segment int64
	// tail is the size from which a file that grew is stored as a tail.
	tail int64
	// reclaim is the least dead weight that is worth rewriting a segment for.
	reclaim int64
	// batch is the number of paths that a worker takes at once. It keeps a small snapshot in one
	// segment, and neighbours together in a large one.
	batch int
}

// Open checks the options. It does not touch the store.
func Open(options Options) (*Store, error) {
	s := &Store{
		storage: storage.Dir(options.Dir), options: options, now: time.Now, grain: clockGrain, workers: min(runtime.GOMAXPROCS(0)+1, 4),
		sizes: sizes{segment: 64 << 20, tail: 1 << 20, reclaim: 1 << 20, batch: 1024},
	}
	var err error
	switch {
	case (options.Dir == "") == (options.S3 == nil):
		return nil, errors.New("a store needs either a directory or a bucket")
	case options.Encrypt && options.Key == "":
		return nil, fmt.Errorf("%w: encryption needs a key", ErrWrongKey)
	case options.S3 != nil:
		if s.storage, err = options.S3.Connect(); err != nil {
			return nil, err
		}
	}
	if options.Key != "" {
		if s.identity, err = parseKey(options.Key); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func parseKey(key string) (*age.X25519Identity, error) {
	// The parser's own error may quote the key.
	if identities, _ := age.ParseIdentities(strings.NewReader(strings.TrimSpace(strings.TrimPrefix(key, "\ufeff")))); len(identities) == 1 {
		if identity, ok := identities[0].(*age.X25519Identity); ok {
			return identity, nil
		}
	}
	return nil, fmt.Errorf("%w: the key must be one age identity, a line that starts with AGE-SECRET-KEY-1", ErrWrongKey)
}

// recipient is the public half of the key, or empty.
func (s *Store) recipient() string {
	if s.identity == nil {
		return ""
	}
	return s.identity.Recipient().String()
}

func (s *Store) String() string { return s.storage.String() }

// Progress counts the work of the operation that started last. TotalBytes is 0 when unknown.
type Progress struct {
	Files      int64 `json:"files"`
	Bytes      int64 `json:"bytes"`
	TotalBytes int64 `json:"totalBytes,omitempty"`
	// Waiting is set by a caller that must wait for something before the store can start.
	Waiting string `json:"waiting,omitempty"`
}

// Progress may be called while an operation runs.
func (s *Store) Progress() Progress {
	return Progress{Files: s.files.Load(), Bytes: s.bytes.Load(), TotalBytes: s.totalBytes.Load()}
}

func (s *Store) startProgress(totalBytes int64) {
	s.files.Store(0)
	s.bytes.Store(0)
	s.totalBytes.Store(totalBytes)
}
