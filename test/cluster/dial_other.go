//go:build !linux

package cluster

import (
	"context"
	"errors"
	"net"
)

// Dial fails: the cluster runs on Linux only.
func (Cluster) Dial(context.Context, string) (net.Conn, error) { return nil, errors.ErrUnsupported }
