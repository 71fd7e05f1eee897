package backup

import (
	"encoding/json"
	"os"
	"testing"
)

// testdata/version1 was written once and must never be written again: users keep such stores. It has
// encrypted keys, tails, dead entries, a link, and names that are long or not UTF-8.
func TestVersion1StaysReadable(t *testing.T) {
	var want struct {
		Key   string
		Files []struct {
			Path  []byte
			State string
		}
	}
	data, err := os.ReadFile("testdata/version1.json")
	must(t, err)
	must(t, json.Unmarshal(data, &want))
	home := tree{}
	for _, file := range want.Files {
		home[string(file.Path)] = file.State
	}
	f := &fixture{t: t, options: Options{Dir: "testdata/version1", Owner: "ci/main", Key: want.Key}}
	wantEqual(t, "snapshots", len(f.wantVerifies()), 3)
	f.wantRestores(home)
}
