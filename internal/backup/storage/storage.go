// Package storage keeps named objects in a directory or an S3 bucket.
package storage

import (
	"context"
	"io"
)

// Storage holds objects under slash-separated names. A missing object is fs.ErrNotExist, and
// nothing else is: a missing directory or bucket must never pass for an empty one.
type Storage interface {
	// Prepare readies the place for writing, and refuses one that cannot honour IfAbsent.
	Prepare(ctx context.Context) error
	Create(ctx context.Context, name string, options CreateOptions) (Upload, error)
	Open(ctx context.Context, name string) (io.ReadCloser, error)
	// List maps the names of the objects directly in a folder to their sizes.
	List(ctx context.Context, folder string) (map[string]int64, error)
	// Delete succeeds on a missing object.
	Delete(ctx context.Context, name string) error
	String() string
}

// CreateOptions describe an object that is about to be written.
type CreateOptions struct {
	// IfAbsent makes Commit fail with fs.ErrExist when the name is taken. It is for small objects.
	IfAbsent bool
	// MaxSize is a rough upper bound, needed for objects of many gigabytes.
	MaxSize int64
}

// Upload is an object that appears whole and durable at Commit, or not at all.
// Exactly one of Commit and Abort must be called.
type Upload interface {
	io.Writer
	Commit() error
	Abort()
}

// Put stores all of content as one object.
func Put(ctx context.Context, to Storage, name string, content io.Reader, options CreateOptions) error {
	upload, err := to.Create(ctx, name, options)
	if err != nil {
		return err
	}
	if _, err := io.Copy(upload, content); err != nil {
		upload.Abort()
		return err
	}
	return upload.Commit()
}
