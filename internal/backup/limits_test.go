package backup

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestRecordsThatWouldFillTheMemoryAreDamage(t *testing.T) {
	s := openSmall(t, Options{Dir: "unused"})
	whole, _ := json.Marshal(segment{ID: newSegmentID(), Archive: digest{SHA256: checksum(nil)}, Index: digest{SHA256: checksum(nil)}, IndexLength: 128 << 10})
	for segments, damaged := range map[string]bool{
		strings.Repeat(string(whole)+",", 8192): false,
		strings.Repeat(string(whole)+",", 8193): true,
		strings.Repeat(`{"id":"a"},`, 100_000):  true,
	} {
		r, err := s.unseal(1, sealed(`{"version":1,"id":1,"segments":[`+strings.TrimSuffix(segments, ",")+"]}"))
		must(t, err)
		wantEqual(t, "damaged", r.damage != nil, damaged)
	}
}

func TestARestoreFindsAnIndexThatYieldsNothing(t *testing.T) {
	f := newFixture(t)
	w := segmentWriter{ctx: t.Context(), store: f.store}
	must(t, w.add(&entry{path: "jobs/a"}))
	w.current.index = w.current.index[:5]
	must(t, w.finish(nil))
	must(t, f.writer.commit(t.Context(), &record{ID: f.writer.head + 1, Kind: kindSnapshot, Segments: []*segment{&w.written[0].segment}}))
	_, err := f.open().Restore(t.Context(), tempDir(t), RestoreOptions{})
	wantError(t, err, ErrDamaged)
}
