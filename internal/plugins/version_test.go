package plugins

import (
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"majordomo/test/machine"
)

func checkOrder(t *testing.T, left, order, right string) {
	t.Helper()
	want := strings.Index("<=>", order) - 1
	a, b := ParseVersion(left), ParseVersion(right)
	if a.Compare(b) != want || b.Compare(a) != -want {
		t.Errorf("%s %s %s: compared as %d, and reversed as %d", left, order, right, a.Compare(b), b.Compare(a))
	}
}

func TestVersionOrder(t *testing.T) {
	for _, chain := range []string{
		"1.9 < 1.10", "1-20200101.120000-2 < 1-20200101.120000-10 = 1-SNAPSHOT < 1", "1.0.0 = 1 = 1.0-final = 1-0", "0.2 < 0.20", "0.18 < 0.18-1 < 0.18.1",
		"1.0-SNAPSHOT < 1.0-a1 = 1.0-alpha-1 < 1.0-beta-1 < 1.0-m2 < 1.0-rc1 = 1.0-CR1 < 1.0 < 1.0-sp < 1.0-other",
		"2.42 < 1145.v7f2433caa07f", "2.2118 < 2.2118.v31fd5b_9944b_5", "1367.vdf2fc45f229c < 1367.1369.v1",
		"2.541 < 2.541.1 < 2.541.1-lts < 2.541.2 < 2.542", "99999999999999999999 < 100000000000000000000",
	} {
		for words := strings.Fields(chain); len(words) > 1; words = words[2:] {
			checkOrder(t, words[0], words[1], words[2])
		}
	}
}

func TestVersionOrderMatchesJenkins(t *testing.T) {
	table, err := os.ReadFile(machine.Shared(t, "data", "update-center", "version-order.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	rows := strings.Split(strings.TrimSpace(string(table)), "\n")[1:]
	for _, row := range rows {
		cells := strings.Split(row, "\t")
		checkOrder(t, cells[0], cells[1], cells[2])
	}
	if len(rows) < 500 {
		t.Errorf("only %d rows", len(rows))
	}
}

func TestAnyTextIsAVersion(t *testing.T) {
	text := rapid.OneOf(rapid.String(), rapid.StringMatching(`([0-2ab._-]|rc|ga){0,8}`))
	rapid.Check(t, func(t *rapid.T) {
		a, b := ParseVersion(text.Draw(t, "a")), ParseVersion(text.Draw(t, "b"))
		if a.Compare(ParseVersion(a.String())) != 0 || a.Compare(b) != -b.Compare(a) {
			t.Errorf("%q and %q compare inconsistently", a, b)
		}
	})
}
