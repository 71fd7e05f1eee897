package plugins

import (
	"bufio"
	"bytes"
	"crypto/sha512"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/gzip"
)

const (
	maxValueBytes = 16 << 20
	maxMembers    = 100_000
	readBuffer    = 256 << 10
)

// The signature vouches for the content, so these checks would only cost time.
var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// A document is a file of update-centre metadata. One pass notes where each member and each plugin
// lies; only those that a request touches are decoded, so memory does not grow with the index.
type document struct {
	name    string
	content io.ReaderAt
	size    int64
	members map[string]span
	plugins map[string]span
	// writtenDigest covers the members in the order and spelling of the file, but for the signature.
	writtenDigest []byte
}

type span struct{ offset, length int64 }

// A spool keeps a document's bytes while it is in use.
type spool interface {
	io.Writer
	io.ReaderAt
}

type memorySpool struct{ bytes.Buffer }

func (m *memorySpool) ReadAt(p []byte, offset int64) (int, error) {
	return bytes.NewReader(m.Bytes()).ReadAt(p, offset)
}

// scanDocument reads metadata that is bare or wrapped as JSONP, and plain or gzipped.
func scanDocument(name string, source io.Reader, store spool, limit int64) (*document, error) {
	body, err := unwrap(source)
	if err != nil {
		return nil, err
	}
	var decoder *jsontext.Decoder
	var read int64
	bounded := io.TeeReader(limited(body, limit, "the file"), store)
	buffered := bufio.NewReaderSize(bounded, readBuffer)
	decoder = jsontext.NewDecoder(readerFunc(func(p []byte) (int, error) {
		if read-decoder.InputOffset() > maxValueBytes {
			return 0, tooLarge("one entry", maxValueBytes)
		}
		n, err := buffered.Read(p[:min(len(p), maxValueBytes/16)])
		read += int64(n)
		return n, err
	}), lenient)

	doc := &document{name: name, content: store, members: map[string]span{}, plugins: map[string]span{}}
	if err := doc.scan(decoder); errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, fmt.Errorf("the file is cut short after %d bytes: %w", read, io.ErrUnexpectedEOF)
	} else if err != nil {
		return nil, err
	}
	if _, ok := doc.members["plugins"]; !ok {
		return nil, errNotMetadata
	}
	doc.size = decoder.InputOffset()
	return doc, nil
}

var errNotMetadata = errors.New("it is not update-centre metadata")

func unwrap(source io.Reader) (io.Reader, error) {
	body := bufio.NewReader(source)
	if magic, _ := body.Peek(2); string(magic) == "\x1f\x8b" {
		unzipped, err := gzip.NewReader(body)
		if err != nil {
			return nil, err
		}
		body = bufio.NewReader(unzipped)
	}
	head, err := body.Peek(256)
	start := bytes.IndexByte(head, '{')
	if start < 0 && err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if start < 0 {
		return nil, errNotMetadata
	}
	_, err = body.Discard(start)
	return body, err
}

func (d *document) scan(decoder *jsontext.Decoder) error {
	digest := sha512.New()
	nameBytes := 0
	value := func(into map[string]span, name string) error {
		if nameBytes += len(name); nameBytes > maxValueBytes {
			return tooLarge("its list of names", maxValueBytes)
		}
		raw, err := noteValue(decoder, 0, into, name)
		if name != "signature" || decoder.StackDepth() > 1 {
			digest.Write(raw)
		}
		return err
	}
	top := objectWriter{out: digest}
	err := eachMember(decoder, func(name string) error {
		if name != "signature" {
			top.member(name)
		}
		if name != "plugins" {
			return value(d.members, name)
		}
		d.members[name] = span{}
		inner := objectWriter{out: digest}
		defer inner.end()
		return eachMember(decoder, func(name string) error {
			inner.member(name)
			return value(d.plugins, name)
		})
	})
	top.end()
	d.writtenDigest = digest.Sum(nil)
	return err
}

// noteValue reads a member's value and notes where it lies. The decoder's input began at start.
func noteValue(decoder *jsontext.Decoder, start int64, into map[string]span, name string) (jsontext.Value, error) {
	raw, err := decoder.ReadValue()
	if into[name] = (span{start + decoder.InputOffset() - int64(len(raw)), int64(len(raw))}); len(into) > maxMembers {
		return nil, fmt.Errorf("it has more than %d entries, which is the limit", maxMembers)
	}
	return raw, err
}

// eachMember reads an object. visit must consume each member's value.
func eachMember(decoder *jsontext.Decoder, visit func(name string) error) error {
	if token, err := decoder.ReadToken(); err != nil {
		return err
	} else if token.Kind() != '{' {
		return errNotMetadata
	}
	for {
		token, err := decoder.ReadToken()
		if err != nil || token.Kind() == '}' {
			return err
		}
		if err := visit(token.String()); err != nil {
			return err
		}
	}
}

func (d *document) read(at span) (jsontext.Value, error) {
	raw := make([]byte, at.length)
	_, err := d.content.ReadAt(raw, at.offset)
	return raw, err
}

// decode leaves into alone if the span is empty, as that of a missing member is.
func (d *document) decode(at span, into any) error {
	if at.length == 0 {
		return nil
	}
	raw, err := d.read(at)
	if err == nil {
		err = json.Unmarshal(raw, into, lenient)
	}
	if err != nil {
		return fmt.Errorf("read %s: %w", d.name, err)
	}
	return nil
}

// children returns where the members of an object lie.
func (d *document) children(at span) (map[string]span, error) {
	if at.length == 0 {
		return nil, nil
	}
	decoder := jsontext.NewDecoder(io.NewSectionReader(d.content, at.offset, at.length), lenient)
	children := map[string]span{}
	err := eachMember(decoder, func(name string) error {
		_, err := noteValue(decoder, at.offset, children, name)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", d.name, err)
	}
	return children, nil
}
