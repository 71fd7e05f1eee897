package backup

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestRetention(t *testing.T) {
	seeded(t, 300, func(t *rapid.T) {
		var records log
		at := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
		for id := range rapid.Int64Range(1, 60).Draw(t, "snapshots") {
			at = at.Add(time.Duration(rapid.IntRange(0, 600).Draw(t, "minutes")) * time.Minute)
			records = slices.Insert(records, 0, &record{ID: id + 1, Kind: kindSnapshot, Time: at, Unreadable: rapid.IntRange(0, 1).Draw(t, "partial")})
		}
		damaged := rapid.Int64Range(0, 60).Draw(t, "damaged")
		sound := func(r *record) bool { return r.ID != damaged }
		rule := Retention{Last: rapid.IntRange(1, 4).Draw(t, "last"), Hourly: rapid.IntRange(0, 4).Draw(t, "hourly"), Daily: rapid.IntRange(0, 4).Draw(t, "daily")}
		expired := rule.expired(records, sound)

		rank, complete, hours, days := 0, 0, map[string]bool{}, map[string]bool{}
		for _, r := range slices.DeleteFunc(slices.Clone(records), func(r *record) bool { return !sound(r) }) {
			hour, day := r.Time.Format("2006010215"), r.Time.Format("20060102")
			want := rank < rule.Last || (r.Unreadable == 0 && complete == 0) || (!hours[hour] && len(hours) < rule.Hourly) || (!days[day] && len(days) < rule.Daily)
			wantEqual(t, fmt.Sprint("keeping ", r.ID), !slices.Contains(expired, r), want)
			rank, complete, hours[hour], days[day] = rank+1, complete+1-r.Unreadable, true, true
		}
	})
}

func TestMaintenanceBoundsTheStore(t *testing.T) {
	f := newFixture(t)
	f.store.sizes = sizes{segment: 64 << 20, tail: 1 << 10, reclaim: 1 << 10, batch: 1024}
	foreign := filepath.Join(f.options.Dir, dataFolder, "notes.txt")
	for number := 1; number <= 100; number++ {
		f.addBuild("jobs/a", number)
		f.grow("jobs/a/running", noise(uint64(number), 100))
		must(t, os.RemoveAll(f.path(fmt.Sprint("jobs/a/builds/", number-10))))
		f.snapshot()
		must(t, os.WriteFile(foreign, nil, 0o600))
		if number%5 == 0 {
			f.clock = f.clock.Add(pruneDelay)
			f.maintain(Retention{Last: 1})
		}
	}
	freed := f.maintain(Retention{Last: 1}).FreedBytes
	wantEqual(t, "freed before the delay has passed", freed, int64(0))
	f.clock = f.clock.Add(pruneDelay)
	f.restart("pod-2")
	f.maintain(Retention{Last: 1})

	objects, err := f.store.storage.List(t.Context(), dataFolder)
	must(t, err)
	var total int64
	for _, size := range objects {
		total += size
	}
	if live := f.writer.base.Bytes; len(objects) > 2*segmentsPerTier || total > live*3/2 {
		t.Errorf("%d objects take %d bytes for a home of %d", len(objects), total, live)
	}
	_, err = os.Stat(foreign)
	must(t, err)
	f.wantRestores(f.tree())
}
