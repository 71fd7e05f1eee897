package supervisor

import (
	"errors"
	"fmt"

	"majordomo/internal/bridge"
	"majordomo/internal/bundle"
)

var errAwaitingSidecar = outage(bundle.AwaitingRestore, "waiting for the manager to run the sidecar's restore command")

// refusal is a problem that stays until a person changes something.
func refusal(stage bundle.Stage, reason, format string, args ...any) error {
	return &bundle.Problem{Stage: stage, Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// outage is a problem that may pass.
func outage(reason, format string, args ...any) error {
	return &bundle.Problem{Stage: bundle.BaseStage, Reason: reason, Message: fmt.Sprintf(format, args...), Passing: true}
}

// asProblem gives any error a reason. One that nobody has classified, such as a full disk, may pass.
func asProblem(err error) *bundle.Problem {
	if err == nil {
		return nil
	}
	if problem, ok := errors.AsType[*bundle.Problem](err); ok {
		return new(*problem)
	}
	if failure, ok := errors.AsType[*bridge.Failure](err); ok {
		stage := bundle.UserStage
		if failure.Reason == bridge.PluginFailed || failure.Reason == bridge.BaseFailed {
			stage = bundle.BaseStage
		}
		return &bundle.Problem{Stage: stage, Reason: failure.Reason, Message: failure.Error()}
	}
	return &bundle.Problem{Stage: bundle.BaseStage, Reason: "SupervisorError", Message: err.Error(), Passing: true}
}
