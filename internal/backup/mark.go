package backup

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"majordomo/internal/backup/folder"
)

const (
	markName    = ".majordomo-history.json"
	stagingName = ".majordomo-restoring"
)

// mark is what a home remembers of its restore.
type mark struct {
	Version int `json:"version"`
	// Home is a random name, which the home's snapshots repeat.
	Home     string `json:"home"`
	Complete bool   `json:"complete"`
	// Seen is the end of the log at the time of the restore.
	Seen int64 `json:"seen,omitempty"`
	// Asked is the snapshot or archive that was restored by number.
	Asked string `json:"asked,omitempty"`
	// Damaged lists segments that the home's snapshots must not build on.
	Damaged []string `json:"damaged,omitempty"`
	// UnflushedIn is the machine's boot during which the restored files were only in its memory.
	// Jenkins starts without waiting for the disk, and the first snapshot waits instead.
	UnflushedIn string `json:"unflushedIn,omitempty"`
}

// readMark returns a zero mark for a home that was never restored.
func readMark(home string) (m mark, err error) {
	data, err := os.ReadFile(filepath.Join(home, markName))
	if errors.Is(err, fs.ErrNotExist) {
		return m, nil
	}
	if err != nil {
		return m, err
	}
	if json.Unmarshal(data, &m) != nil {
		return mark{Version: formatVersion}, nil
	}
	return m, nil
}

func (m mark) lostInCrash() bool { return m.UnflushedIn != "" && m.UnflushedIn != folder.BootID() }

func (m mark) halfRestored() bool { return m.Version > 0 && (!m.Complete || m.lostInCrash()) }

func (m mark) write(home string) error {
	m.Version = formatVersion
	path := filepath.Join(home, markName)
	file, err := os.Create(path + ".new")
	if err != nil {
		return err
	}
	if err := errors.Join(json.NewEncoder(file).Encode(m), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// admitHome refuses a home that must not be backed up.
func (s *Store) admitHome(home string) (mark, error) {
	m, err := readMark(home)
	if err != nil {
		return m, err
	}
	if m.halfRestored() {
		return m, ErrHalfRestored
	}
	if err := CheckHome(home); err != nil {
		return m, err
	}
	for _, id := range m.Damaged {
		s.damaged.LoadOrStore(id, fmt.Errorf("segment %s is %w", id, ErrDamaged))
	}
	if m.UnflushedIn == "" {
		return m, nil
	}
	if err := flush(home); err != nil {
		return m, err
	}
	m.UnflushedIn = ""
	return m, m.write(home)
}

func flush(home string) error {
	root, err := folder.Open(home)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.Flush(); err != nil {
		return fmt.Errorf("flushing %s: %w", home, err)
	}
	return nil
}

// lockHome keeps two restores out of one staging directory. A home that does not exist yet is created.
func lockHome(home string) (unlock func(), err error) {
	if err := os.MkdirAll(home, 0o755); err != nil {
		return nil, err
	}
	root, err := folder.Open(home)
	if err != nil {
		return nil, err
	}
	if !root.TryLock() {
		root.Close()
		return nil, fmt.Errorf("another restore into %s is under way: try again when it has ended", home)
	}
	return func() {
		root.Unlock()
		root.Close()
	}, nil
}
