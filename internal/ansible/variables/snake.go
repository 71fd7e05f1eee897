package variables

import (
	"regexp"
	"slices"
	"strings"
)

// The rules here have quirks, which roles depend on: x509v3Cert is x_509_v3_cert, and URL is __url.

var (
	digitsTwice  = regexp.MustCompile(`([a-zA-Z])(\d+)([a-zA-Z]\d+)`)
	digitsOnce   = regexp.MustCompile(`([a-zA-Z])(\d+)([a-zA-Z]?)`)
	specialWords = []string{"HTTP", "URL", "IP"}
)

// SnakeCase returns the variable that a key of the spec becomes.
func SnakeCase(key string) string {
	if !strings.ContainsFunc(key, func(r rune) bool { return r < 'a' || r > 'z' }) {
		return key
	}
	key = breakDigits(key, digitsTwice)
	return join(key, isolateSpecialWords(key))
}

// olderSpellings returns what releases before v0.19 and before v0.17 of the Operator SDK made of a key.
func olderSpellings(key string) []string {
	recent, early := breakDigits(key, digitsTwice), breakDigits(key, digitsOnce)
	return []string{join(recent, recent), join(early, early)}
}

func breakDigits(key string, pattern *regexp.Regexp) string {
	return strings.Trim(pattern.ReplaceAllString(key, "$1 $2 $3"), " ")
}

func isolateSpecialWords(key string) string {
	for _, word := range specialWords {
		before, after, found := strings.Cut(key, word)
		if !found {
			continue
		}
		if rest, plural := strings.CutPrefix(after, "s"); plural {
			word, after = word+"S", rest
		}
		if before != "" || after == "" {
			before += "_"
		}
		if after != "" {
			after = "_" + after
		}
		key = before + word + after
	}
	return key
}

func join(key, prepared string) string {
	words := split(prepared)
	joined := strings.ToLower(strings.Join(words, "_"))
	if key != "" && isUpper(key[0]) && !slices.Contains(specialWords, strings.ToUpper(words[0])) {
		return "_" + joined
	}
	return joined
}

func split(text string) (words []string) {
	start := 0
	for i := range len(text) {
		mayBreak := i > start && i+1 < len(text)
		switch letter := text[i]; {
		case letter == ' ' || letter == '_' || letter == '-':
			words, start = append(words, text[start:i]), i+1
		case mayBreak && isUpper(letter) && isLower(text[i+1]):
			words, start = append(words, text[start:i]), i
		case mayBreak && isLower(letter) && isUpper(text[i+1]):
			words, start = append(words, text[start:i+1]), i+1
		}
	}
	return append(words, text[start:])
}

func isUpper(letter byte) bool { return 'A' <= letter && letter <= 'Z' }
func isLower(letter byte) bool { return 'a' <= letter && letter <= 'z' }
