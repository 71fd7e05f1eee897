package packaging

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestContinuedLinesJoinAsTheyAre(t *testing.T) {
	steps, err := readDockerfile(strings.NewReader("\nenv A=/a:\\\n/b \\ \r\n # note\n B=\"c \\\n d\"\nUSER 1 \\"))
	if want := []instruction{{2, "ENV", `A=/a:/b  B="c  d"`}, {7, "USER", "1"}}; err != nil || !slices.Equal(steps, want) {
		t.Errorf("%+v, %v", steps, err)
	}
}

func TestTextIsBoundedAndQuotesAreClosed(t *testing.T) {
	for text, want := range map[string]string{
		"ARG A=" + strings.Repeat("a\\\n", 10_000):                                         "",
		"ARG A=" + strings.Repeat("a", 2*maxText):                                          "more than 1 MiB",
		"ARG A=a\nARG B=" + strings.Repeat("$A", 1000):                                     "",
		"ARG A=" + strings.Repeat("a", 10_000) + "\nARG B=" + strings.Repeat("$A", 10_000): "past 1 MiB",
		"ARG A=it's": "a quote is not closed",
	} {
		steps, err := readDockerfile(strings.NewReader(text))
		b := &builder{scope: scope{variables: map[string]string{}}}
		for i := 0; err == nil && i < len(steps); i++ {
			err = b.apply(t.Context(), steps[i])
		}
		if (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.40q gave %v", text, err)
		}
	}
}

func FuzzWordsLoseOnlyQuotesAndSpaces(f *testing.F) {
	f.Add("ENV A=\"x y\" \\\n B='c'\nCOPY [\"a\", \"$B\"]")
	f.Add("LABEL a=it's ${A:-b}")
	bare := strings.NewReplacer(`"`, "", "'", "", " ", "", "\t", "", "\r", "", "\f", "")
	f.Fuzz(func(t *testing.T, text string) {
		steps, _ := readDockerfile(strings.NewReader(text))
		last := 0
		for _, step := range steps {
			if step.verb == "" || step.line <= last {
				t.Fatalf("%+v follows line %d", step, last)
			}
			last = step.line
			words, err := (&scope{}).words(step.rest)
			plain := !strings.ContainsAny(step.rest, "$[") && step.rest != "null"
			if err == nil && plain && bare.Replace(strings.Join(words, "")) != bare.Replace(step.rest) {
				t.Fatalf("%q became %q", step.rest, words)
			}
		}
	})
}
