// Package bundle is what the manager and a supervisor say to each other through Kubernetes: the
// bundle, the state and the report. A new manager meets old supervisors, so these only gain fields.
package bundle

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"
)

// Limits of a bundle. The compressed one leaves room for the spec within a ConfigMap's 1 MiB.
const (
	MaxCompressedSize = 768 << 10
	MaxSize           = 16 << 20
)

// ErrTooLarge refuses a bundle past its limits.
var ErrTooLarge = fmt.Errorf("the configuration is over the limit of %d MiB, or %d KiB compressed: move large files into the image or a volume",
	MaxSize>>20, MaxCompressedSize>>10)

// Bundle is all that one revision of a Jenkins needs. It names Secrets and holds none of their values.
type Bundle struct {
	// PodHash covers the user's input to the pod. A supervisor runs only bundles made for its pod.
	PodHash      string        `json:"podHash"`
	Plugins      Plugins       `json:"plugins"`
	Base         Base          `json:"base"`
	BuildPods    BuildPods     `json:"buildPods"`
	CasC         Files         `json:"casc"`
	MergeCasC    bool          `json:"mergeCasC,omitempty"`
	Groovy       Files         `json:"groovy"`
	Seeds        []Seed        `json:"seeds,omitempty"`
	SeedLabel    string        `json:"seedLabel,omitempty"`
	History      History       `json:"history"`
	TrustedCA    string        `json:"trustedCA,omitempty"`
	DrainTimeout time.Duration `json:"drainTimeout"`
}

// Plugins is the request to the resolver.
type Plugins struct {
	Wanted          []Plugin `json:"wanted"`
	Latest          bool     `json:"latest,omitempty"`
	Skip            bool     `json:"skip,omitempty"`
	Lock            string   `json:"lock,omitempty"`    // the user's own, if any
	Refresh         string   `json:"refresh,omitempty"` // a new value discards the recorded lock
	RefuseAffected  bool     `json:"refuseAffected,omitempty"`
	IgnoredWarnings []string `json:"ignoredWarnings,omitempty"`
}

// Plugin is one wanted plugin.
type Plugin struct {
	Name    string `json:"name"`
	Version string `json:"version,omitempty"`
	URL     string `json:"url,omitempty"`
}

// Base is the configuration that precedes the user's.
type Base struct {
	CreateUser    bool   `json:"createUser"`
	CSRF          bool   `json:"csrf"`
	Prefix        string `json:"prefix,omitempty"`
	RootURL       string `json:"rootURL,omitempty"`
	ServiceURL    string `json:"serviceURL"`
	Tunnel        string `json:"tunnel"`
	KubernetesURL string `json:"kubernetesURL"`
	Namespace     string `json:"namespace"`
	KnownHosts    string `json:"knownHosts,omitempty"`
	// PipelineDSL lets Pipelines run Job DSL with no script security.
	PipelineDSL bool `json:"pipelineDSL,omitempty"`
}

// BuildPods is the rules for pods that the Kubernetes plugin starts.
type BuildPods struct {
	AllowControllerAccess bool     `json:"allowControllerAccess,omitempty"`
	KeepSecurityContext   bool     `json:"keepSecurityContext,omitempty"`
	AssignedUser          bool     `json:"assignedUser,omitempty"`
	Secrets               []string `json:"secrets,omitempty"`
	Claims                []string `json:"claims,omitempty"`
}

// Files is a list of configuration files, with the Secrets that supply their values.
type Files struct {
	Files   []File   `json:"files,omitempty"`
	Secrets []string `json:"secrets,omitempty"`
}

// File is one key of a ConfigMap.
type File struct {
	ConfigMap string `json:"configMap"`
	Key       string `json:"key"`
	Text      string `json:"text"`
}

// Source names the file for a person.
func (f File) Source() string { return fmt.Sprintf("ConfigMap %s, key %s", f.ConfigMap, f.Key) }

// Seed is one seed job.
type Seed struct {
	ID  string `json:"id"`
	XML string `json:"xml"`
	// Schedules maps a field's name to its cron text, which only Jenkins can check.
	Schedules map[string]string `json:"schedules,omitempty"`
	// Secret holds the credential, unless Jenkins has it by other means.
	Secret         string `json:"secret,omitempty"`
	CredentialType string `json:"credentialType,omitempty"`
}

// History is the settings of the snapshot store.
type History struct {
	Enabled        bool          `json:"enabled,omitempty"`
	S3             *S3           `json:"s3,omitempty"`
	Encrypt        bool          `json:"encrypt,omitempty"`
	KeepLast       int           `json:"keepLast,omitempty"`
	KeepHourly     int           `json:"keepHourly,omitempty"`
	KeepDaily      int           `json:"keepDaily,omitempty"`
	VerifyInterval time.Duration `json:"verifyInterval,omitempty"`
	RestoreFrom    string        `json:"restoreFrom,omitempty"`
	// AwaitSidecar holds the first start until the manager has run the sidecar's restore command.
	AwaitSidecar bool `json:"awaitSidecar,omitempty"`
}

// S3 is a place in object storage.
type S3 struct {
	Bucket   string `json:"bucket"`
	Endpoint string `json:"endpoint,omitempty"`
	Prefix   string `json:"prefix,omitempty"`
	Region   string `json:"region,omitempty"`
	Secret   string `json:"secret,omitempty"`
}

// Secrets lists, sorted, the Secrets that the supervisor of the named Jenkins reads for this bundle.
func (b *Bundle) Secrets(jenkins string) []string {
	names := slices.Concat([]string{CredentialsName(jenkins), KeysName(jenkins)}, b.CasC.Secrets, b.Groovy.Secrets)
	for _, seed := range b.Seeds {
		if seed.Secret != "" {
			names = append(names, seed.Secret)
		}
	}
	if b.History.S3 != nil && b.History.S3.Secret != "" {
		names = append(names, b.History.S3.Secret)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// compressors spares each bundle the 800 KB that a new one takes.
var compressors = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

// Encode compresses the bundle, or refuses one past the limits.
func (b *Bundle) Encode() ([]byte, error) {
	plain, err := json.Marshal(b)
	if err != nil {
		return nil, err
	}
	if len(plain) > MaxSize {
		return nil, ErrTooLarge
	}
	var packed bytes.Buffer
	writer, _ := compressors.Get().(*gzip.Writer)
	defer compressors.Put(writer)
	writer.Reset(&packed)
	_, err = writer.Write(plain)
	if err = errors.Join(err, writer.Close()); err != nil {
		return nil, err
	}
	if packed.Len() > MaxCompressedSize {
		return nil, ErrTooLarge
	}
	return packed.Bytes(), nil
}

// Decode reverses Encode.
func Decode(packed []byte) (*Bundle, error) {
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, fmt.Errorf("reading the bundle: %w", err)
	}
	var b Bundle
	if err := json.NewDecoder(io.LimitReader(reader, MaxSize)).Decode(&b); err != nil {
		return nil, fmt.Errorf("reading the bundle: %w", err)
	}
	return &b, nil
}

// Hash is a short, stable name for a value's JSON form.
func Hash(value any) string {
	digest := sha256.New()
	if err := json.NewEncoder(digest).Encode(value); err != nil {
		panic(err) // only plain data is hashed
	}
	return hex.EncodeToString(digest.Sum(nil)[:6])
}
