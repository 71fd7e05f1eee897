package supervisor

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/tools/cache"

	"majordomo/internal/backup"
	"majordomo/internal/bundle"
)

// supervisor has served with the pod's configuration, whose Secrets have since been deleted.
func (p historyPod) supervisor() *supervisor {
	c := &cluster{env: p.env, bundles: map[string]*bundle.Bundle{"": p.config.Bundle}, secrets: map[string]*watch{}}
	for _, name := range p.config.Secrets(p.env.name) {
		c.secrets[name] = &watch{store: cache.NewStore(cache.MetaNamespaceKeyFunc), synced: func() bool { return true }}
	}
	s := &supervisor{env: p.env, cluster: c, history: p.history, report: p.report}
	s.current.Store(p.config)
	return s
}

func TestAPodSaysStoppedOnlyOnceItsHistoryIsSafe(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		volume := filepath.Join(t.TempDir(), "volume")
		p := newHistoryPod(t, "one", volume)
		p.check(p.start(nil))
		p.check(os.Rename(volume, volume+"-away"))
		p.build("jobs/a/builds/1")
		s := p.supervisor()
		order := func() (report bundle.Report) {
			_ = s.converge(t.Context(), t.Context(), bundle.State{Stop: "one"})
			s.report.update(func(r *bundle.Report) { report = *r })
			return report
		}

		s.jvm.Store(&jvm{})
		if report := order(); report.Phase != bundle.Serving || report.Problem == nil || report.Problem.Reason != bundle.HistoryUnsafe || s.jvm.Load() == nil {
			t.Fatalf("with the store gone, Jenkins must serve on and say why: %+v", report)
		}
		s.jvm.Store(nil)
		if report := order(); report.Phase == bundle.Stopped || report.Problem == nil {
			t.Fatalf("with the store and the JVM gone: %+v", report)
		}
		p.check(os.Rename(volume+"-away", volume))
		if report := order(); report.Phase != bundle.Stopped || report.Problem != nil {
			t.Fatalf("with the store back: %+v", report)
		}
		wantRestored(t, volume, "jobs/a/builds/1")
	})
}

func TestAHomeThatAwaitsItsRestoreIsNeverSaved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newHistoryPod(t, "one", t.TempDir())
		if p.start(&backup.Options{Dir: filepath.Join(t.TempDir(), "gone")}) == nil || !p.awaitsRestore() {
			t.Fatal("Jenkins may start without its history")
		}
		p.build("jobs/a/builds/1")
		p.check(p.flushForGood(t.Context()))
		if stored, err := p.List(t.Context()); err != nil || len(stored) > 0 {
			t.Fatalf("the store holds %v: %v", stored, err)
		}
	})
}

func TestTheLimitOfAStartOrAChange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		patient, cancel := new(supervisor).patience(t.Context(), context.Background(), &jvm{process: &process{}})
		defer cancel()
		if err := sleep(patient, 30*time.Minute-time.Second); err != nil {
			t.Fatalf("just below the limit: %v", err)
		}
		if _ = sleep(patient, 2*time.Second); !errors.Is(context.Cause(patient), errTooSlow) {
			t.Fatalf("over it: %v", context.Cause(patient))
		}
	})
}
