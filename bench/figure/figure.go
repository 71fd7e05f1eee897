// Package figure is how a benchmark reports a result. Less is always better.
package figure

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
)

// FileEnv names a file that gets each figure as a line of JSON.
const FileEnv = "MAJORDOMO_FIGURES"

// Figure is one row of the table in docs/performance.md.
type Figure struct {
	Measure, Unit string
	Ours          float64
	Peer          string
	Theirs        float64
	// At most one of these is the target.
	Times float64
	Limit *float64
}

// Beside reports a figure that should be the given times less than a peer's. 0 sets no target.
func Beside(measure, unit string, ours float64, peer string, theirs, times float64) {
	report(Figure{Measure: measure, Unit: unit, Ours: ours, Peer: peer, Theirs: theirs, Times: times})
}

// Within reports a figure that should not pass a limit.
func Within(measure, unit string, ours, limit float64) {
	report(Figure{Measure: measure, Unit: unit, Ours: ours, Limit: &limit})
}

// Alone reports a figure that has neither a peer nor a target.
func Alone(measure, unit string, ours float64) {
	report(Figure{Measure: measure, Unit: unit, Ours: ours})
}

func report(f Figure) {
	fmt.Println(f.Row())
	if path := os.Getenv(FileEnv); path != "" {
		file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
		if err == nil {
			err = errors.Join(json.NewEncoder(file).Encode(f), file.Close())
		}
		if err != nil {
			log.Fatal(err)
		}
	}
}

// Missed reports whether there is a target that does not hold.
func (f Figure) Missed() bool {
	return f.Limit != nil && f.Ours > *f.Limit || f.Ours*f.Times > f.Theirs
}

// Ratio is how many times less than the peer's the figure is, or 0 if that has no meaning.
func (f Figure) Ratio() float64 {
	if f.Peer == "" || f.Ours <= 0 {
		return 0
	}
	return f.Theirs / f.Ours
}

// Header opens a Markdown table of rows.
const Header = "| Measure | Majordomo | Peer | Times less | Target | Met |\n|---|--:|---|--:|--:|---|"

// Row is the figure as a line of a Markdown table.
func (f Figure) Row() string {
	var peer, ratio, target, met string
	if f.Peer != "" {
		peer = f.Peer + ": " + f.amount(f.Theirs)
	}
	if f.Ratio() > 0 {
		ratio = Round(f.Ratio()) + "×"
	}
	if f.Limit != nil {
		target, met = "≤ "+f.amount(*f.Limit), "yes"
	} else if f.Times > 0 {
		target, met = "≥ "+Round(f.Times)+"×", "yes"
	}
	if f.Missed() {
		met = "**no**"
	}
	return "| " + strings.Join([]string{f.Measure, f.amount(f.Ours), peer, ratio, target, met}, " | ") + " |"
}

func (f Figure) amount(value float64) string { return strings.TrimSpace(Round(value) + " " + f.Unit) }

// Median is the middle value, or the greater of the middle two.
func Median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }

// Round gives three significant digits, or all that stand before the point.
func Round(value float64) string {
	if math.Abs(value) >= 100 {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return strconv.FormatFloat(value, 'g', 3, 64)
}
