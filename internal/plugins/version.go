package plugins

import (
	"cmp"
	"regexp"
	"strings"
)

// Version is a plugin or core version, ordered as Jenkins orders them.
type Version struct {
	text  string
	parts []part
	// build orders the dated snapshots of one version.
	build []part
}

// A part's rank orders it against parts of other kinds; its text orders words and numbers.
type part struct {
	rank rank
	text string
}

type rank uint8

const (
	snapshot rank = iota
	alpha
	beta
	milestone
	releaseCandidate
	final
	servicePack
	word
	nested // opens a list that runs to the end, as in 1.2-3
	number
)

var (
	qualifiers = map[string]rank{
		"snapshot": snapshot, "alpha": alpha, "beta": beta, "milestone": milestone,
		"rc": releaseCandidate, "cr": releaseCandidate, "ea": releaseCandidate,
		"ga": final, "final": final, "sp": servicePack,
	}
	initials = map[string]rank{"a": alpha, "b": beta, "m": milestone}
)

// A snapshot may be dated, as in 1.0-20200101.120000-2, or carry a note in brackets.
var snapshotSuffix = regexp.MustCompile(`-(?:SNAPSHOT|(\d{8}\.\d{6}-\d+))(?: \(.*\))?$`)

// ParseVersion reads any text as a version.
func ParseVersion(text string) Version {
	if match := snapshotSuffix.FindStringSubmatch(text); match != nil {
		return Version{text, parseParts(strings.TrimSuffix(text, match[0]) + "-snapshot"), parseParts(match[1])}
	}
	return Version{text: text, parts: parseParts(text)}
}

func parseParts(text string) []part {
	parts := make([]part, 0, 8)
	rest := strings.ToLower(text)
	afterNumber := false
	for rest != "" {
		end := 0
		for end < len(rest) && rest[end] != '.' && rest[end] != '-' && isDigit(rest[end]) == isDigit(rest[0]) {
			end++
		}
		token := rest[:end]
		rest = rest[end:]
		parts = append(parts, newPart(token, startsWithDigit(rest)))
		if token != "" {
			afterNumber = isDigit(token[0])
		}
		var dash bool
		if rest, dash = strings.CutPrefix(rest, "-"); !dash {
			rest = strings.TrimPrefix(rest, ".")
		} else if afterNumber {
			parts = trimParts(parts, part.isEmpty)
			if startsWithDigit(rest) {
				parts = append(parts, part{rank: nested})
			}
		}
	}
	return trimParts(parts, func(p part) bool { return p.isEmpty() || p.rank == nested })
}

func newPart(token string, beforeDigit bool) part {
	if token == "" || isDigit(token[0]) {
		return part{number, strings.TrimLeft(token, "0")}
	}
	if known, ok := initials[token]; ok && beforeDigit {
		return part{rank: known}
	}
	if known, ok := qualifiers[token]; ok {
		return part{rank: known}
	}
	return part{word, token}
}

func isDigit(c byte) bool           { return '0' <= c && c <= '9' }
func startsWithDigit(s string) bool { return s != "" && isDigit(s[0]) }

func (p part) isEmpty() bool { return p.rank == final || p.rank == number && p.text == "" }

func trimParts(parts []part, drop func(part) bool) []part {
	for len(parts) > 0 && drop(parts[len(parts)-1]) {
		parts = parts[:len(parts)-1]
	}
	return parts
}

// String returns the version as it was written.
func (v Version) String() string { return v.text }

// Compare returns -1, 0 or 1 as v is older than, equal to or newer than other.
func (v Version) Compare(other Version) int {
	order := compareParts(v.parts, other.parts)
	if order == 0 && len(v.build) > 0 && len(other.build) > 0 {
		return compareParts(v.build, other.build)
	}
	return order
}

func compareParts(a, b []part) int {
	shared := min(len(a), len(b))
	for i, left := range a[:shared] {
		right := b[i]
		switch {
		case left.rank != right.rank:
			return cmp.Compare(left.rank, right.rank)
		case left.rank == number && len(left.text) != len(right.text):
			return cmp.Compare(len(left.text), len(right.text))
		case left.text != right.text:
			return strings.Compare(left.text, right.text)
		}
	}
	return compareWithNothing(a[shared:]) - compareWithNothing(b[shared:])
}

func compareWithNothing(parts []part) int {
	inList := false
	for _, p := range parts {
		switch {
		case p.rank == nested:
			inList = true
		case !p.isEmpty():
			return cmp.Compare(p.rank, final)
		case inList:
			return 0 // Jenkins looks only at the first item of a nested list.
		}
	}
	return 0
}

func (v Version) olderThan(other Version) bool { return v.Compare(other) < 0 }
