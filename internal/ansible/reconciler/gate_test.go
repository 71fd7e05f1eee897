package reconciler

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
)

func TestGateServesChangesFirstAndSurvivesLeavers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate := NewGate(1)
		_ = gate.enter(t.Context(), false)
		impatient, cancel := context.WithCancel(t.Context())
		var order []string
		for _, name := range []string{"routine 1", "change that leaves", "change 1", "routine 2", "change 2"} {
			ctx := t.Context()
			if name == "change that leaves" {
				ctx = impatient
			}
			go func() {
				if gate.enter(ctx, name[0] == 'c') == nil {
					order = append(order, name)
					gate.leave()
				}
			}()
			synctest.Wait()
		}
		cancel()
		synctest.Wait()
		if len(order) > 0 {
			t.Fatalf("%v passed a full gate", order)
		}
		gate.leave()
		synctest.Wait()
		if want := []string{"change 1", "change 2", "routine 1", "routine 2"}; !slices.Equal(order, want) || gate.free != 1 {
			t.Errorf("order %v, %d free", order, gate.free)
		}
	})
}
