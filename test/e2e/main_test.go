// Package e2e tests plugin installation on the local cluster, with a real Jenkins.
package e2e

import (
	"testing"

	"majordomo/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
