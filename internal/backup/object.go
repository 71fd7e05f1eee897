package backup

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"math/bits"

	"filippo.io/age"
	"github.com/klauspost/compress/zstd"

	"majordomo/internal/backup/storage"
)

const (
	bufferSize    = 128 << 10
	windowSize    = 256 << 10
	maxWindowSize = 8 << 20
)

// objectWriter compresses, perhaps encrypts, and uploads one object.
type objectWriter struct {
	encoder *zstd.Encoder
	cipher  io.WriteCloser
	upload  storage.Upload
	hash    hash.Hash
	// input and stored count bytes before and after.
	input  int64
	stored counter
	dense  bool
}

type counter int64

func (c *counter) Write(data []byte) (int, error) {
	*c += counter(len(data))
	return len(data), nil
}

func newEncoder() (*zstd.Encoder, error) {
	return zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
		zstd.WithWindowSize(windowSize), zstd.WithEncoderCRC(false))
}

func (s *Store) createObject(ctx context.Context, name string, maxSize int64, encrypt bool, encoder *zstd.Encoder) (*objectWriter, error) {
	upload, err := s.storage.Create(ctx, name, storage.CreateOptions{MaxSize: maxSize})
	if err != nil {
		return nil, err
	}
	w := &objectWriter{encoder: encoder, upload: upload, hash: sha256.New()}
	out := io.MultiWriter(upload, w.hash, &w.stored)
	if encrypt {
		if w.cipher, err = age.Encrypt(out, s.identity.Recipient()); err != nil {
			upload.Abort()
			return nil, err
		}
		out = w.cipher
	}
	encoder.Reset(out)
	return w, nil
}

func (w *objectWriter) Write(data []byte) (int, error) {
	w.input += int64(len(data))
	// Bytes that are compressed already pass through the encoder almost for free, but only in
	// blocks that they share with no text.
	if dense := isDense(data); dense != w.dense {
		if w.dense = dense; w.input > int64(len(data)) {
			if err := w.encoder.Flush(); err != nil {
				return 0, err
			}
		}
	}
	return w.encoder.Write(data)
}

// isDense guesses from a sample whether data is worth blocks of its own. A wrong guess costs only time.
func isDense(data []byte) bool {
	const leastSize, sampleSize = 8 << 10, 256
	if len(data) < leastSize {
		return false
	}
	var seen [4]uint64
	for _, b := range data[len(data)/2:][:sampleSize] {
		seen[b>>6] |= 1 << (b & 63)
	}
	values := 0
	for _, word := range seen {
		values += bits.OnesCount64(word)
	}
	return values > sampleSize/2 // Random bytes show about 162 values, and text fewer than 96.
}

// finish frees the encoder. The upload is then ready to commit.
func (w *objectWriter) finish() (digest, error) {
	err := w.encoder.Close()
	if err == nil && w.cipher != nil {
		err = w.cipher.Close()
	}
	return digest{Size: int64(w.stored), SHA256: hex.EncodeToString(w.hash.Sum(nil))}, err
}

// fetch is an object on its way in. It remembers a failure of the storage, so that an outage is
// not taken for damage by the decoders above it.
type fetch struct {
	ctx     context.Context
	body    io.Reader
	hash    io.Writer
	failure error
}

func (f *fetch) Read(data []byte) (int, error) {
	if f.failure == nil {
		f.failure = f.ctx.Err()
	}
	if f.failure != nil {
		return 0, f.failure
	}
	n, err := f.body.Read(data)
	_, _ = f.hash.Write(data[:n])
	if err != io.EOF {
		f.failure = err
	}
	return n, err
}

// readStored gives use an object's stored bytes, and then checks all of them against want.
// Errors of use that mean bad content must wrap ErrDamaged.
func (s *Store) readStored(ctx context.Context, name string, want digest, use func(io.Reader) error) error {
	body, err := s.storage.Open(ctx, name)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s is %w: it is missing", name, ErrDamaged)
	}
	if err != nil {
		return err
	}
	defer body.Close()
	sum := sha256.New()
	source := &fetch{ctx: ctx, body: body, hash: sum}
	buffered := bufio.NewReaderSize(source, int(min(max(want.Size, 0), 32<<10)))
	if err = use(buffered); err == nil {
		_, err = io.Copy(io.Discard, buffered)
	}
	switch {
	case source.failure != nil:
		return fmt.Errorf("reading %s from %s: %w", name, s, source.failure)
	case errors.Is(err, ErrDamaged):
		return fmt.Errorf("%s is %w", name, err)
	case err == nil && hex.EncodeToString(sum.Sum(nil)) != want.SHA256:
		return fmt.Errorf("%s is %w: its checksum does not match", name, ErrDamaged)
	}
	return err
}

// readObject is readStored, decrypted and decompressed.
func (s *Store) readObject(ctx context.Context, name string, want digest, encrypted bool, use func(io.Reader) error) error {
	return s.readStored(ctx, name, want, func(stored io.Reader) (err error) {
		if encrypted {
			if stored, err = age.Decrypt(stored, s.identity); err != nil {
				return damage(err)
			}
		}
		decoder, err := s.decoder()
		if err != nil {
			return err
		}
		defer s.decoders.Put(decoder)
		if err := decoder.Reset(stored); err != nil {
			return damage(err)
		}
		return use(decoder)
	})
}

// decoder starts no goroutine, so one that is left in the pool needs no closing.
func (s *Store) decoder() (*zstd.Decoder, error) {
	if decoder, ok := s.decoders.Get().(*zstd.Decoder); ok {
		return decoder, nil
	}
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(false), zstd.WithDecoderMaxWindow(maxWindowSize))
}
