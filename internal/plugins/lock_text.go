package plugins

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	lockHeader   = "# majordomo plugin lock "
	lockVersion  = "1"
	maxLockLines = 4 * maxWants
)

// question is the text of all that a lock depends on. Two locks with one question are interchangeable.
func (l *Lock) question() string {
	var text strings.Builder
	line := func(when bool, key string, values ...string) {
		if when {
			fmt.Fprintln(&text, "#", strings.Join(append([]string{key}, values...), " "))
		}
	}
	line(true, "core", l.Core)
	line(l.Image != "", "image", l.Image)
	line(!l.Latest, "oldest-dependencies")
	line(l.Skip, "image-only")
	line(l.RefuseAffected, "refuse-affected-except", l.IgnoredWarnings...)
	for _, want := range l.Wants {
		line(true, "want", want.String())
	}
	return text.String()
}

// String returns the text form, which ParseLock reads.
func (l *Lock) String() string {
	var text strings.Builder
	text.WriteString(lockHeader + lockVersion + "\n" + l.question())
	for _, plugin := range l.Plugins {
		fmt.Fprintf(&text, "%s # sha256=%s", plugin, plugin.SHA256)
		if plugin.From != "" {
			text.WriteString(" from=" + string(plugin.From))
		}
		if plugin.listedURL != "" && !strings.HasSuffix(plugin.listedURL, "/plugins/"+archivePath(plugin.Name, plugin.Version)) {
			text.WriteString(" url=" + strings.ReplaceAll(plugin.listedURL, " ", "%20"))
		}
		text.WriteByte('\n')
	}
	fmt.Fprintf(&text, "# total %d\n", len(l.Plugins))
	return text.String()
}

// ErrNotLock is returned by ParseLock for text that does not start as a lock does.
var ErrNotLock = refuse(InvalidRequest, "not a plugin lock: the first line must be %q", lockHeader+lockVersion)

// ParseLock reads a lock's text form.
func ParseLock(text string) (*Lock, error) {
	lines := scanLines(strings.NewReader(strings.TrimLeft(text, " \t\r\n")))
	lines.Scan()
	version, isLock := strings.CutPrefix(strings.TrimSpace(lines.Text()), lockHeader)
	if !isLock {
		return nil, ErrNotLock
	}
	if version != lockVersion {
		return nil, refuse(InvalidRequest, "the plugin lock has format %.20q and this program reads format %s: upgrade it", version, lockVersion)
	}
	lock, total := &Lock{Latest: true}, ""
	for number := 2; lines.Scan(); number++ {
		entry, comment, _ := strings.Cut(lines.Text(), "#")
		fields := strings.Fields(comment)
		var err error
		switch {
		case number > maxLockLines:
			err = fmt.Errorf("a lock has at most %d lines; delete it and lock again", maxLockLines)
		case strings.TrimSpace(entry) != "":
			err = lock.parsePlugin(entry, fields)
		case len(fields) == 2 && fields[0] == "total":
			total = fields[1]
		case len(fields) > 0:
			err = lock.parseSetting(fields[0], fields[1:])
		}
		if err != nil {
			return nil, refuse(InvalidRequest, "plugin lock, line %d: %v", number, err)
		}
	}
	slices.SortFunc(lock.Plugins, func(a, b Locked) int { return strings.Compare(a.Name, b.Name) })
	if err := errors.Join(lines.Err(), lock.checkWhole(total)); err != nil {
		return nil, refuse(InvalidRequest, "the plugin lock was cut short or edited: %v; restore it, or delete it and lock again", err)
	}
	return lock, nil
}

// parseSetting passes over other comments, which people and later releases may add.
func (l *Lock) parseSetting(key string, values []string) error {
	switch {
	case key == "core" && len(values) == 1:
		l.Core = values[0]
	case key == "image" && len(values) == 1:
		l.Image = values[0]
	case key == "oldest-dependencies":
		l.Latest = false
	case key == "image-only":
		l.Skip = true
	case key == "refuse-affected-except":
		l.RefuseAffected, l.IgnoredWarnings = true, append([]string(nil), values...)
	case key == "want" && len(values) == 1:
		want, err := ParseWant(values[0])
		l.Wants = append(l.Wants, want)
		return err
	}
	return nil
}

func (l *Lock) parsePlugin(entry string, attributes []string) error {
	want, err := ParseWant(entry)
	if err != nil {
		return err
	}
	plugin := Locked{Name: want.Name, Version: want.Version}
	for _, attribute := range attributes {
		switch key, value, _ := strings.Cut(attribute, "="); key {
		case "sha256":
			plugin.SHA256 = strings.ToLower(value)
		case "from":
			plugin.From = Origin(value)
		case "url":
			plugin.listedURL = value
		}
	}
	if !want.Pinned() || !checksumPattern.MatchString(plugin.SHA256) {
		return fmt.Errorf("%s must read name:version # sha256=<64 hex digits>", plugin.Name)
	}
	l.Plugins = append(l.Plugins, plugin)
	return nil
}

func (l *Lock) checkWhole(total string) error {
	if l.Core == "" {
		return errors.New("it names no core")
	}
	if total != fmt.Sprint(len(l.Plugins)) {
		return fmt.Errorf("it lists %d plugins, and its last line does not say so", len(l.Plugins))
	}
	for i := 1; i < len(l.Plugins); i++ {
		if l.Plugins[i].Name == l.Plugins[i-1].Name {
			return fmt.Errorf("it lists %s twice", l.Plugins[i].Name)
		}
	}
	for _, want := range l.Wants {
		plugin, found := l.Plugin(want.Name)
		if !found || !l.Skip && want.Pinned() && want.URL == "" && plugin.Version != want.Version {
			return fmt.Errorf("it lacks %s", want.Name+" "+want.Version)
		}
	}
	return nil
}
