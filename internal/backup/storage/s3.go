package storage

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
)

const (
	minPartSize = 5 << 20
	maxParts    = 9000 // S3 allows 10,000; MaxSize is only rough.
	probeName   = "probe"
)

type bucket struct {
	client *minio.Core
	name   string
	prefix string
}

func (b *bucket) String() string { return "s3://" + path.Join(b.name, b.prefix) }

func (b *bucket) key(name string) string { return path.Join(b.prefix, name) }

// Prepare writes one name twice, since some servers silently ignore If-None-Match.
func (b *bucket) Prepare(ctx context.Context) error {
	for range 2 {
		err := Put(ctx, b, probeName, strings.NewReader(probeName), CreateOptions{IfAbsent: true})
		if errors.Is(err, fs.ErrExist) {
			return nil
		}
		if err != nil {
			return err
		}
	}
	return fmt.Errorf("the server of %s ignores If-None-Match, which keeps two writers apart: upgrade it, or use a volume", b)
}

func (b *bucket) Create(ctx context.Context, name string, options CreateOptions) (Upload, error) {
	partSize := int(max(minPartSize, options.MaxSize/maxParts))
	return &bucketUpload{ctx: ctx, bucket: b, key: b.key(name), ifAbsent: options.IfAbsent, partSize: partSize}, nil
}

func (b *bucket) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	body, _, _, err := b.client.GetObject(ctx, b.name, b.key(name), minio.GetObjectOptions{})
	return body, b.explain(err)
}

func (b *bucket) List(ctx context.Context, folder string) (map[string]int64, error) {
	prefix := b.key(folder) + "/"
	sizes := map[string]int64{}
	for object := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: prefix}) {
		if object.Err != nil {
			return nil, b.explain(object.Err)
		}
		if !strings.HasSuffix(object.Key, "/") {
			sizes[strings.TrimPrefix(object.Key, prefix)] = object.Size
		}
	}
	return sizes, ctx.Err() // A cancelled listing just ends early.
}

func (b *bucket) Delete(ctx context.Context, name string) error {
	return b.explain(b.client.RemoveObject(ctx, b.name, b.key(name), minio.RemoveObjectOptions{}))
}

func (b *bucket) explain(err error) error {
	if err == nil {
		return nil
	}
	switch response := minio.ToErrorResponse(err); {
	case response.Code == minio.NoSuchKey:
		return fs.ErrNotExist
	case response.StatusCode == http.StatusPreconditionFailed:
		return fs.ErrExist
	case response.Code == minio.NoSuchBucket:
		return fmt.Errorf("the bucket %q does not exist at %s: create it, or correct its name", b.name, b.client.EndpointURL())
	case response.StatusCode == http.StatusForbidden:
		return fmt.Errorf("%s refused access (%s): check the credentials, and that they may list, get, put and delete there", b, response.Code)
	}
	// Not wrapped: a missing token file must not read as a missing object.
	return fmt.Errorf("cannot reach %s: %s", b, err.Error())
}

// bucketUpload sends a small object in one request, and a large one in parts.
type bucketUpload struct {
	ctx      context.Context
	bucket   *bucket
	key      string
	ifAbsent bool
	partSize int
	pending  []byte
	id       string
	parts    []minio.CompletePart
}

func (u *bucketUpload) Write(data []byte) (int, error) {
	if len(u.pending) >= u.partSize && !u.ifAbsent {
		if err := u.sendPart(); err != nil {
			return 0, u.bucket.explain(err)
		}
	}
	if need := len(u.pending) + len(data); need > cap(u.pending) && need > 256<<10 {
		u.pending = append(make([]byte, 0, max(need, u.partSize)+256<<10), u.pending...)
	}
	u.pending = append(u.pending, data...)
	return len(data), nil
}

func (u *bucketUpload) sendPart() (err error) {
	b := u.bucket
	if u.id == "" {
		if u.id, err = b.client.NewMultipartUpload(u.ctx, b.name, u.key, minio.PutObjectOptions{}); err != nil {
			return err
		}
	}
	part, err := b.client.PutObjectPart(u.ctx, b.name, u.key, u.id, len(u.parts)+1, bytes.NewReader(u.pending), int64(len(u.pending)),
		minio.PutObjectPartOptions{Md5Base64: contentMD5(u.pending), DisableContentSha256: true})
	u.parts = append(u.parts, minio.CompletePart{PartNumber: part.PartNumber, ETag: part.ETag})
	u.pending = u.pending[:0]
	return err
}

func (u *bucketUpload) Commit() error {
	b := u.bucket
	options := minio.PutObjectOptions{DisableContentSha256: true}
	if u.id == "" {
		if u.ifAbsent {
			options.SetMatchETagExcept("*")
		}
		_, err := b.client.PutObject(u.ctx, b.name, u.key, bytes.NewReader(u.pending), int64(len(u.pending)), contentMD5(u.pending), "", options)
		return b.explain(err)
	}
	err := u.sendPart()
	if err == nil {
		_, err = b.client.CompleteMultipartUpload(u.ctx, b.name, u.key, u.id, u.parts, options)
	}
	if err != nil {
		u.Abort()
	}
	return b.explain(err)
}

func (u *bucketUpload) Abort() {
	if u.id == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(u.ctx), 5*time.Second)
	defer cancel()
	_ = u.bucket.client.AbortMultipartUpload(ctx, u.bucket.name, u.key, u.id)
}
