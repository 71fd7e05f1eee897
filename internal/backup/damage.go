package backup

import (
	"errors"
	"fmt"
	"sync"
)

func damage(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %s", ErrDamaged, err.Error())
}

func unlessDamage(err error) error {
	if errors.Is(err, ErrDamaged) {
		return nil
	}
	return err
}

// damageList maps the IDs of segments to what was found wrong with them.
type damageList struct{ sync.Map }

// note remembers a segment whose reading ended in err, if that means damage.
func (d *damageList) note(of segment, err error) error {
	if errors.Is(err, ErrDamaged) {
		d.Store(of.ID, err)
	}
	return err
}

// noteLost finds the objects that a listing of the data folder lacks, or shows cut short.
func (d *damageList) noteLost(segments []*segment, sizes map[string]int64) {
	for _, of := range segments {
		for name, want := range map[string]digest{of.archiveName(): of.Archive, of.indexName(): of.Index} {
			if sizes[name[len(dataFolder)+1:]] != want.Size {
				d.Store(of.ID, fmt.Errorf("%s is %w: it is missing or has the wrong size", name, ErrDamaged))
			}
		}
	}
}

func (d *damageList) of(segment segment) error {
	known, _ := d.Load(segment.ID)
	err, _ := known.(error)
	return err
}

func (d *damageList) in(snapshot *record) (all []error) {
	for _, segment := range snapshot.Segments {
		if err := d.of(*segment); err != nil {
			all = append(all, err)
		}
	}
	return all
}

func (d *damageList) copyTo(other *damageList) {
	for id, err := range d.Range {
		other.Store(id, err)
	}
}
