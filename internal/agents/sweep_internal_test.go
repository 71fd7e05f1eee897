package agents

import (
	"strconv"
	"testing"
)

func TestInventedNodesTakeBoundedMemory(t *testing.T) {
	m := newMember()
	for i := range 10 * maxRemembered {
		m.doom(strconv.Itoa(i))
	}
	if len(m.doomed) != maxRemembered {
		t.Errorf("%d names are kept", len(m.doomed))
	}
}
