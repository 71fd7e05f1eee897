package supervisor

import (
	"context"
	"fmt"
	"time"

	"majordomo/internal/backup"
)

const (
	upkeepTick          = 10 * time.Second
	maintenanceInterval = 10 * time.Minute
	// The first maintenance comes early, so that a store whose pods are short-lived is pruned too.
	firstMaintenance = time.Minute
)

// keepUp prunes, compacts and verifies the store on schedule.
func (h *history) keepUp(ctx context.Context) {
	maintainAt, verified := time.Now().Add(firstMaintenance), time.Now()
	for sleep(ctx, upkeepTick) == nil {
		if _, writer := h.opened(); writer == nil {
			continue
		}
		if time.Now().After(maintainAt) {
			h.maintain(ctx)
			maintainAt = time.Now().Add(maintenanceInterval)
		}
		var interval time.Duration
		h.locked(func() { interval = h.settings.VerifyInterval })
		if interval > 0 && time.Since(verified) >= interval {
			_, err := h.Verify(ctx)
			if verified = time.Now(); err != nil {
				verified = verified.Add(min(0, maintenanceInterval-interval)) // An outage is not waited out for a day.
			}
		}
	}
}

func (h *history) maintain(ctx context.Context) {
	h.turn.Lock()
	defer h.turn.Unlock()
	_, writer := h.opened()
	if writer == nil {
		return
	}
	var retention backup.Retention
	h.locked(func() {
		retention = backup.Retention{Last: h.settings.KeepLast, Hourly: h.settings.KeepHourly, Daily: h.settings.KeepDaily}
	})
	_, err := writer.Maintain(ctx, retention)
	if err != nil {
		err = fmt.Errorf("old snapshots are not being pruned: %w", err)
	}
	h.noteFailure(maintenance, "MaintenanceFailed", err)
}

// Verify implements control.History. Damage is made good from the home at once.
func (h *history) Verify(ctx context.Context) (backup.VerifyResult, error) {
	store, _ := h.opened()
	if store == nil {
		return backup.VerifyResult{}, errNoStore
	}
	result, err := store.Verify(ctx)
	h.noteFailure(verification, "VerificationFailed", err)
	if damaged := result.Damaged(); len(damaged) > 0 {
		h.notify(fmt.Sprintf("%d of %d snapshots in %s are damaged, and new ones will not build on them; check the storage: %s",
			len(damaged), len(result.Snapshots), store, damaged[0].Damage))
		h.changed(nil)
	}
	return result, err
}
