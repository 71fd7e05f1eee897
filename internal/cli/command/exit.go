// Package command holds what every majordomo command shares: exit statuses, input and output.
package command

import (
	"errors"
	"fmt"
)

// ErrFinding ends a command with status 1 after it has printed its findings itself.
var ErrFinding = errors.New("findings were reported")

// UsageError ends a command with status 2.
type UsageError struct{ error }

// Usagef reports a wrong use of flags or arguments.
func Usagef(format string, args ...any) error {
	return UsageError{fmt.Errorf(format, args...)}
}

// ExitStatus maps a command's error to the status of the process.
func ExitStatus(err error) int {
	switch {
	case err == nil:
		return 0
	case errors.As(err, new(UsageError)):
		return 2
	default:
		return 1
	}
}
