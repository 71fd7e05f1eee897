package supervisor

import (
	"strings"
	"testing"
)

func TestSecretsAreRemovedFromOutput(t *testing.T) {
	var r redactor
	r.learn(map[string][]byte{"a": []byte("s3cret-old"), "username": []byte("builder"), "flag": []byte("true")})
	r.learn(map[string][]byte{"a": []byte("s3cret-old-and-new\n"), "key": []byte("first line\r\nsecond  line")})
	var output strings.Builder
	long := strings.Repeat("x", 1<<20)
	r.copy(&output, strings.NewReader("builder true s3cret-old s3cret-old-and-new\n"+long+"\nfirst line second line"), func(string) {})
	if got := strings.Replace(output.String(), long, "long", 1); got != "builder true **** ****\nlong\n**** ****" {
		t.Errorf("got %.200q", got)
	}
}

func FuzzNoSecretPassesInALongLine(f *testing.F) {
	f.Add("s3cret-value", uint8(5), " and more\ns3cret-value")
	f.Add("pass  word", uint8(1), "")
	filler := strings.Repeat("\x00", linePiece)
	f.Fuzz(func(t *testing.T, secret string, beforeTheCut uint8, rest string) {
		if secret = strings.TrimSpace(secret); len(secret) < minSecretLength || strings.ContainsAny(secret, "\x00\n*") {
			return
		}
		var r redactor
		r.learn(map[string][]byte{"key": []byte(secret)})
		var output strings.Builder
		start := filler[beforeTheCut:]
		r.copy(&output, strings.NewReader(start+secret+rest), func(string) {})
		if end, whole := strings.CutPrefix(output.String(), start+"****"); !whole || strings.Contains(end, secret) {
			t.Fatalf("the output ends with %q", strings.TrimLeft(output.String(), "\x00"))
		}
	})
}
