package plugins

import (
	"crypto/sha512"
	"io"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// objectWriter writes an object's punctuation and names to a hash, which cannot fail.
type objectWriter struct {
	out     io.Writer
	started bool
}

func (w *objectWriter) member(name string) {
	separator := ","
	if !w.started {
		separator, w.started = "{", true
	}
	quoted, _ := jsontext.AppendQuote([]byte(separator), name)
	_, _ = w.out.Write(append(quoted, ':'))
}

func (w *objectWriter) end() {
	if !w.started {
		_, _ = io.WriteString(w.out, "{")
	}
	_, _ = io.WriteString(w.out, "}")
}

// canonicalDigest covers the members with sorted names and no white space, as Jenkins reads them.
func (d *document) canonicalDigest() ([]byte, error) {
	digest := sha512.New()
	members := maps.Clone(d.members)
	delete(members, "signature")
	err := d.writeCanonical(digest, members)
	return digest.Sum(nil), err
}

func (d *document) writeCanonical(out io.Writer, members map[string]span) error {
	object := objectWriter{out: out}
	defer object.end()
	for _, name := range slices.Sorted(maps.Keys(members)) {
		object.member(name)
		if members[name] == (span{}) {
			if err := d.writeCanonical(out, d.plugins); err != nil {
				return err
			}
			continue
		}
		raw, err := d.read(members[name])
		if err == nil {
			err = raw.Format(jsontext.ReorderRawObjects(true))
		}
		if err != nil {
			return err
		}
		_, _ = out.Write(raw)
	}
	return nil
}
