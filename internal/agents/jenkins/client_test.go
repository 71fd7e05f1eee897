package jenkins

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"majordomo/internal/agents"
)

type answering string

func (a answering) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(string(a)))}, nil
}

func TestAnswersAreBounded(t *testing.T) {
	list := func(name, item string, count int) string {
		return `{"` + name + `":[` + strings.Repeat(item+",", count-1) + item + `]}`
	}
	for name, c := range map[string]struct {
		answer string
		want   error
	}{
		"many agents":      {list("nodes", "{}", maxObjects-2), nil},
		"too many agents":  {list("nodes", "{}", 20*maxObjects), errTooLarge},
		"too many labels":  {list("matches", "[]", 20*maxObjects), errTooLarge},
		"a long queue":     {list("queue", "0", maxValues), nil},
		"too long a queue": {list("queue", "0", 3*maxValues), errTooLarge},
		"too many bytes":   {"{}" + strings.Repeat(" ", maxAnswer), errTooLarge},
	} {
		client := Client{&Bridge{Transport: answering(c.answer), Token: func(context.Context) (string, error) { return "token", nil }}}
		if _, err := client.State(t.Context(), agents.Query{}); !errors.Is(err, c.want) {
			t.Errorf("%s gave %v", name, err)
		}
	}
}
