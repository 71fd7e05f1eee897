package images

import (
	"os"
	"syscall"

	"majordomo/test/machine"
)

// alone keeps the packages that run side by side from filling the cache at the same time.
func alone(fill func() error) error {
	if err := os.MkdirAll(machine.Cache(), 0o755); err != nil {
		return err
	}
	lock, err := os.Create(machine.Cache("images.lock"))
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	return fill()
}
