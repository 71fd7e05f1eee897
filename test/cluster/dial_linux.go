package cluster

import (
	"context"
	"fmt"
	"net"
	"os"
	"runtime"
	"strings"

	"golang.org/x/sys/unix"
)

// Dial connects from the host to an IP address and port inside the cluster's network.
func (c Cluster) Dial(ctx context.Context, address string) (net.Conn, error) {
	record, err := os.ReadFile(c.path("init.pid"))
	if err != nil {
		return nil, fmt.Errorf("no cluster is up in %s: %w", c, err)
	}
	pid, _, _ := strings.Cut(string(record), " ")
	network, err := os.Open("/proc/" + pid + "/ns/net")
	if err != nil {
		return nil, fmt.Errorf("no cluster is up in %s: %w", c, err)
	}
	defer network.Close()

	var connection net.Conn
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread() // never unlocked, so no other goroutine runs in the cluster's network
		if err = unix.Setns(int(network.Fd()), unix.CLONE_NEWNET); err == nil {
			connection, err = new(net.Dialer).DialContext(ctx, "tcp", address)
		}
	}()
	<-done
	return connection, err
}
