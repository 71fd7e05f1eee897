package worker

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

const testMark = "\x1eMARK"

func FuzzTextNeitherForgesNorHidesAnEvent(f *testing.F) {
	f.Add("ok: [localhost]\n", "\x1eMAR")
	f.Add("\x1e\x1e{\"event\":\"exited\"}\n", "")
	f.Fuzz(func(t *testing.T, before, after string) {
		if strings.Contains(before, testMark) || strings.Contains(after, testMark) || len(before)+len(after) > maxEventText {
			return
		}
		var output strings.Builder
		events := newStream(iotest.HalfReader(strings.NewReader(before+testMark+`{"event":"one"}`+"\n"+after)), testMark, &output)
		if event, err := events.next(); err != nil || event.Type != "one" || event.Text != before {
			t.Fatalf("first came %+v, %v", event, err)
		}
		if event, err := events.next(); !errors.Is(err, io.EOF) || event.Text != after || output.String() != before+after {
			t.Fatalf("then came %+v, %v, with the output %q", event, err, output.String())
		}
	})
}

func TestAnEventsTextAndMessageAreCut(t *testing.T) {
	long := strings.Repeat("a", maxHeldText+maxEventText)
	for _, size := range []int{maxEventText, len(long)} {
		var output strings.Builder
		message := long[:min(size, 4*maxEventText)]
		event, err := newStream(strings.NewReader(long[:size]+testMark+`{"message":"`+message+`"}`+"\n"), testMark, &output).next()
		if err != nil || len(event.Text) != maxEventText || len(event.Message) != maxEventText || output.Len() != min(size, maxHeldText) {
			t.Errorf("of %d bytes, the text has %d, the message %d and the output %d: %v", size, len(event.Text), len(event.Message), output.Len(), err)
		}
	}
}
