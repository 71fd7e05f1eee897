package bundle

import (
	"crypto/rand"
	"encoding/base64"
	"errors"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestTextSurvivesEncoding(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		original := &Bundle{Groovy: Files{Files: []File{{Text: rapid.String().Draw(t, "text")}}}}
		packed, err := original.Encode()
		if err != nil {
			t.Fatal(err)
		}
		decoded, err := Decode(packed)
		if err != nil || decoded.Groovy.Files[0] != original.Groovy.Files[0] || Hash(decoded) != Hash(original) {
			t.Fatalf("got %+v, %v", decoded, err)
		}
	})
}

func TestLimits(t *testing.T) {
	noise := make([]byte, MaxCompressedSize)
	rand.Read(noise)
	for _, size := range []struct {
		text    string
		refused bool
	}{
		{strings.Repeat("x", MaxSize-1000), false},
		{strings.Repeat("x", MaxSize), true},
		{base64.StdEncoding.EncodeToString(noise[:len(noise)*9/10]), false},
		{base64.StdEncoding.EncodeToString(noise), true},
	} {
		if _, err := (&Bundle{TrustedCA: size.text}).Encode(); errors.Is(err, ErrTooLarge) != size.refused {
			t.Errorf("%d bytes: %v", len(size.text), err)
		}
	}
}

func TestTheFormerStoreIsTheLastInWhichJenkinsServed(t *testing.T) {
	good, served := Revision{ID: "good", RestoreFrom: "ci/old"}, Revision{ID: "served"}
	for name, test := range map[string]struct {
		state             State
		restoreFrom, want string
	}{
		"the good revision's":            {State{Good: good}, "", "good"},
		"a rollback across a move":       {State{Good: good, Served: served}, "", "served"},
		"a restoreFrom left in the spec": {State{Good: good}, "ci/old", "good"},
		"a new restoreFrom":              {State{Good: good}, "ci/other", ""},
	} {
		if got := test.state.Former(test.restoreFrom).ID; got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
