package backup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"sync/atomic"
	"testing"
	"time"
)

const victimVariable = "BACKUP_TEST_VICTIM"

// victim is a process that lives a pod's life, and kills itself a moment after one of its storage
// calls. The delay reaches the stretches between calls, such as the move into the home.
type victim struct {
	Options        Options
	Home, Restored string
	Now            time.Time
	KillAt         int64
	Delay          time.Duration
}

func TestMain(m *testing.M) {
	orders, isVictim := os.LookupEnv(victimVariable)
	if !isVictim {
		os.Exit(m.Run())
	}
	var v victim
	t := new(bareTester)
	must(t, json.Unmarshal([]byte(orders), &v))
	self, err := os.FindProcess(os.Getpid())
	must(t, err)
	store := openSmall(t, v.Options)
	store.now = func() time.Time { return v.Now }
	var calls atomic.Int64
	intercept(store, func(string, string) error {
		if calls.Add(1) != v.KillAt {
			return nil
		}
		if v.Delay == 0 {
			return self.Kill()
		}
		time.AfterFunc(v.Delay, func() { _ = self.Kill() })
		return nil
	})
	must(t, (&life{store: store, home: v.Home, restored: v.Restored}).run(t.Context()))
	fmt.Print(calls.Load())
}

type bareTester struct{}

func (bareTester) Helper()                           {}
func (bareTester) Cleanup(func())                    {}
func (bareTester) Context() context.Context          { return context.Background() }
func (bareTester) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }

func (v victim) run(t *testing.T) (calls int64, killed bool) {
	orders, err := json.Marshal(v)
	must(t, err)
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env, cmd.Stderr = append(os.Environ(), victimVariable+"="+string(orders)), os.Stderr
	output, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && !exit.Exited() {
		return 0, true
	}
	must(t, err)
	must(t, json.Unmarshal(output, &calls))
	return calls, false
}

func TestTwoHundredKills(t *testing.T) {
	s := newScene(t)
	next := func() victim {
		s.reset()
		return victim{Options: s.options, Home: s.home, Restored: tempDir(t), Now: s.clock}
	}
	calls, _ := next().run(t)
	random := rand.New(rand.NewPCG(1, 2))
	halfRestored := 0
	for kills := 0; kills < 200; {
		v := next()
		v.KillAt, v.Delay = 1+random.Int64N(calls), time.Duration(random.IntN(3))*300*time.Microsecond
		if _, killed := v.run(t); !killed {
			continue
		}
		kills++
		s.wantSound(fmt.Sprintf("kill at call %d + %s", v.KillAt, v.Delay))

		s.restart("pod-2")
		if m, _ := readMark(v.Restored); m.halfRestored() {
			halfRestored++
			_, err := s.writer.Snapshot(t.Context(), v.Restored, nil)
			wantError(t, err, ErrHalfRestored)
		}
		must(t, (&life{store: s.store, writer: s.writer, home: v.Home, restored: v.Restored}).run(t.Context()))
		got := readTree(t, v.Restored)
		wantEqual(t, "home of the restarted process", got, s.after)
		must(t, os.RemoveAll(v.Restored))
	}
	if halfRestored == 0 {
		t.Error("no kill hit a restore")
	}
	t.Logf("%d of the kills, spread over %d calls, hit a restore", halfRestored, calls)
}
