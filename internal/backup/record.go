package backup

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"time"
)

const (
	formatVersion = 1
	maxRecordSize = 64 << 20
	// maxIndexesSize bounds all indexes of one snapshot, which are in memory together. A file takes about 40 bytes.
	maxIndexesSize = 1 << 30
)

// record is one entry of the log: a claim or a snapshot's manifest. Both take their number from
// one sequence, so a claim occupies the very name that the former writer would commit next.
type record struct {
	Version int       `json:"version"`
	ID      int64     `json:"id"`
	Kind    string    `json:"kind"`
	Time    time.Time `json:"time"`
	Owner   string    `json:"owner"`
	Writer  string    `json:"writer"`
	// Recipient is the public half of the key that signed the record and encrypted its segments.
	Recipient string `json:"recipient,omitempty"`

	Home       string     `json:"home,omitempty"`
	Encrypted  bool       `json:"encrypted,omitempty"`
	Files      int64      `json:"files,omitempty"`
	Bytes      int64      `json:"bytes,omitempty"`
	Unreadable int        `json:"unreadable,omitempty"`
	Segments   []*segment `json:"segments,omitempty"`

	// damage is set on a record that could not be read. Only its ID is then known.
	damage error
}

const (
	kindClaim    = "claim"
	kindSnapshot = "snapshot"
)

// segment is a manifest's reference to one archive and its index.
type segment struct {
	ID      string `json:"id"`
	Archive digest `json:"archive"`
	Index   digest `json:"index"`
	// Entries and IndexLength are the index's size, and that in bytes before compression.
	Entries     int  `json:"entries"`
	IndexLength int  `json:"indexLength"`
	Encrypted   bool `json:"encrypted,omitempty"`
	// Keys marks a segment of Jenkins' key files.
	Keys bool `json:"keys,omitempty"`
	// Dead lists the index entries that are not in the snapshot, as ascending [from, to) ranges.
	Dead [][2]int `json:"dead,omitempty"`
}

// digest describes an object as it is stored.
type digest struct {
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
}

func (s segment) archiveName() string { return s.objectName(".tar.zst") }
func (s segment) indexName() string   { return s.objectName(".index.zst") }

func (s segment) objectName(suffix string) string {
	if s.Encrypted {
		suffix += ".age"
	}
	return dataFolder + "/" + s.ID + suffix
}

func (s segment) isDead(ordinal int) bool {
	_, found := slices.BinarySearchFunc(s.Dead, ordinal, func(span [2]int, ordinal int) int {
		switch {
		case span[1] <= ordinal:
			return -1
		case span[0] > ordinal:
			return 1
		}
		return 0
	})
	return found
}

type envelope struct {
	Record json.RawMessage `json:"record"`
	SHA256 string          `json:"sha256"`
	MAC    string          `json:"mac,omitempty"`
}

func (s *Store) seal(r *record) ([]byte, error) {
	body, err := json.Marshal(r)
	if err != nil {
		return nil, err
	}
	return json.Marshal(envelope{Record: body, SHA256: checksum(body), MAC: s.mac(body)})
}

// unseal returns damage as a record, since a reader can pass over it. An error stops the reader.
func (s *Store) unseal(id int64, data []byte) (*record, error) {
	var sealed envelope
	if json.Unmarshal(data, &sealed) != nil || checksum(sealed.Record) != sealed.SHA256 {
		return damagedRecord(id, "its checksum does not match"), nil
	}
	r := new(record)
	err := r.decode(sealed.Record)
	switch {
	case r.Version > formatVersion:
		return nil, fmt.Errorf("%s has format version %d, and this program reads %d: upgrade Majordomo", s, r.Version, formatVersion)
	case err != nil || r.ID != id || slices.ContainsFunc(r.Segments, func(s *segment) bool { return s == nil || !isLocal(s.ID) }) || !r.indexesFit():
		return damagedRecord(id, "it is malformed"), nil
	case s.holdsKeyOf(r) && !hmac.Equal([]byte(s.mac(sealed.Record)), []byte(sealed.MAC)):
		return damagedRecord(id, "it was altered by someone without the key"), nil
	}
	return r, nil
}

// decode refuses a large record of segments too short to be any, which would fill the memory.
func (r *record) decode(body []byte) error {
	const large, leastSegment = 1 << 20, 2 * 2 * sha256.Size
	if len(body) > large {
		var outline struct {
			Version  int
			Segments []struct{}
		}
		_ = json.Unmarshal(body, &outline) // It counts items of the wrong type too.
		if r.Version = outline.Version; len(outline.Segments) > len(body)/leastSegment {
			return ErrDamaged
		}
	}
	return json.Unmarshal(body, r)
}

func (r *record) indexesFit() bool {
	left := maxIndexesSize
	for _, s := range r.Segments {
		if s.IndexLength < 0 || s.IndexLength > left {
			return false
		}
		left -= s.IndexLength
	}
	return true
}

func damagedRecord(id int64, why string) *record {
	return &record{ID: id, damage: fmt.Errorf("%s is %w: %s", recordName(id), ErrDamaged, why)}
}

func (s *Store) holdsKeyOf(r *record) bool { return r.Recipient != "" && r.Recipient == s.recipient() }

// checkKey refuses a snapshot that cannot be read, or that an encrypting store cannot trust.
func (s *Store) checkKey(r *record) error {
	switch {
	case s.holdsKeyOf(r):
		return nil
	case r.Encrypted:
		return fmt.Errorf("%w: snapshot %d in %s is encrypted: give the key whose public half is %s", ErrWrongKey, r.ID, s, r.Recipient)
	case s.options.Encrypt:
		return fmt.Errorf("%w: snapshot %d in %s was not made with this key: give its key, or take one snapshot with encryption off", ErrWrongKey, r.ID, s)
	}
	return nil
}

func (s *Store) mac(body []byte) string {
	if s.identity == nil {
		return ""
	}
	key := sha256.Sum256([]byte("majordomo record\n" + s.identity.String()))
	mac := hmac.New(sha256.New, key[:])
	mac.Write(body)
	return hex.EncodeToString(mac.Sum(nil))
}

func checksum(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
