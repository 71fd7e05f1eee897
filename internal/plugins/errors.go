package plugins

import (
	"errors"
	"fmt"
)

// Reason says why a request was refused. The values suit a condition's reason.
type Reason string

// The reasons for a refusal.
const (
	InvalidRequest  Reason = "InvalidPluginRequest"
	UnknownPlugin   Reason = "UnknownPlugin"
	Conflict        Reason = "PluginConflict"
	SecurityWarning Reason = "SecurityWarning"
	BadSignature    Reason = "BadSignature"
	BadChecksum     Reason = "BadChecksum"
	BadArchive      Reason = "BadPluginArchive"
)

// RefusedError means that asking again will not help until a person changes something.
// Every other error of this package is an outage, to be tried again.
type RefusedError struct {
	Reason  Reason
	Message string
}

func (e *RefusedError) Error() string { return e.Message }

// Refusal returns the reason if err is a refusal, and false if it is an outage.
func Refusal(err error) (Reason, bool) {
	if refused, ok := errors.AsType[*RefusedError](err); ok {
		return refused.Reason, true
	}
	return "", false
}

func refuse(reason Reason, format string, args ...any) error {
	return &RefusedError{reason, fmt.Sprintf(format, args...)}
}

func isRefusal(err error) bool {
	_, refused := Refusal(err)
	return refused
}
