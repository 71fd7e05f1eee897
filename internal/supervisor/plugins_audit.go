package supervisor

import (
	"context"
	"errors"
	"log/slog"
	"runtime/debug"
	"time"

	"majordomo/internal/bundle"
	"majordomo/internal/plugins"
)

const (
	auditInterval      = 6 * time.Hour
	auditRetryInterval = 10 * time.Minute
)

// auditPlugins looks for new security warnings. Jenkins does not depend on it.
func (s *supervisor) auditPlugins(ctx context.Context) {
	for wait := auditInterval; ; {
		select {
		case <-ctx.Done():
			return
		case <-s.auditNow:
		case <-time.After(wait):
		}
		wait = auditInterval
		config := s.current.Load()
		if config == nil {
			continue
		}
		if err := s.auditOnce(ctx, config); err != nil {
			slog.Warn("cannot check for security warnings", "error", err)
			wait = auditRetryInterval
		}
	}
}

func (s *supervisor) auditOnce(ctx context.Context, config *configuration) error {
	findings, err := config.installer.Audit(ctx, config.lock, config.Plugins.IgnoredWarnings)
	debug.FreeOSMemory()
	if errors.Is(err, plugins.ErrNotAudited) {
		s.report.update(func(r *bundle.Report) { r.Warnings = nil })
		return nil
	}
	if err == nil {
		s.reportFindings(findings)
	}
	return err
}

func (s *supervisor) reportFindings(findings []plugins.Finding) {
	warnings := []bundle.Warning{}
	for _, finding := range plugins.Unexcepted(findings) {
		warnings = append(warnings, bundle.Warning{ID: finding.ID, Component: finding.Name + ":" + finding.Version, URL: finding.URL})
	}
	s.report.update(func(r *bundle.Report) { r.Warnings = warnings })
}
