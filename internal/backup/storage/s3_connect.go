package storage

import (
	"cmp"
	"context"
	"crypto/md5"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"
)

const stallTimeout = 2 * time.Minute

// S3 names a place in an S3-compatible bucket.
type S3 struct {
	// Endpoint is a URL, or a host that is reached by HTTPS. Empty means AWS.
	Endpoint string
	Bucket   string
	Prefix   string
	Region   string
	// Without keys, the workload identity in the environment is used.
	AccessKeyID     string
	SecretAccessKey string
	SessionToken    string
	// CABundle holds PEM certificates to trust beside the system's.
	CABundle []byte
}

// Connect checks the settings and returns the storage. It sends no request.
func (s S3) Connect() (Storage, error) {
	endpoint, err := s.endpointURL()
	if err != nil {
		return nil, err
	}
	if err := s3utils.CheckValidBucketName(s.Bucket); err != nil {
		return nil, fmt.Errorf("bucket %q: %w", s.Bucket, err)
	}
	identity, err := s.identity()
	if err != nil {
		return nil, err
	}
	transport, err := minio.DefaultTransport(true)
	if err != nil {
		return nil, err
	}
	transport.DialContext = dialWithStallTimeout
	if len(s.CABundle) > 0 {
		roots, err := x509.SystemCertPool()
		if err != nil {
			return nil, err
		}
		if !roots.AppendCertsFromPEM(s.CABundle) {
			return nil, errors.New("the CA bundle holds no PEM certificate")
		}
		transport.TLSClientConfig.RootCAs = roots
	}
	client, err := minio.NewCore(endpoint.Host, &minio.Options{
		Creds: identity, Secure: endpoint.Scheme == "https", Region: s.Region, Transport: transport, MaxRetries: 3,
	})
	if err != nil {
		return nil, fmt.Errorf("endpoint %s: %w", endpoint, err)
	}
	return &bucket{client: client, name: s.Bucket, prefix: strings.Trim(s.Prefix, "/")}, nil
}

func (s S3) endpointURL() (*url.URL, error) {
	address := cmp.Or(s.Endpoint, "s3.amazonaws.com")
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	endpoint, err := url.Parse(strings.TrimRight(address, "/"))
	if err != nil || endpoint.Host == "" || endpoint.Path != "" || endpoint.User != nil || endpoint.RawQuery != "" ||
		(endpoint.Scheme != "http" && endpoint.Scheme != "https") {
		return nil, errors.New("the S3 endpoint must look like https://HOST[:PORT], with no path, bucket or credentials")
	}
	return endpoint, nil
}

// identity never falls back to the node's own role: a Jenkins gains nothing that it was not given.
func (s S3) identity() (*credentials.Credentials, error) {
	id, secret := strings.TrimSpace(s.AccessKeyID), strings.TrimSpace(s.SecretAccessKey)
	if id != "" && secret != "" {
		return credentials.NewStaticV4(id, secret, strings.TrimSpace(s.SessionToken)), nil
	}
	if id != "" || secret != "" {
		return nil, errors.New("S3 needs both an access key ID and a secret access key, and got only one")
	}
	if os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE")+os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI") == "" {
		return nil, errors.New("no S3 credentials: give AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or a workload identity")
	}
	return credentials.NewIAM(os.Getenv("AWS_ENDPOINT_URL_STS")), nil
}

func contentMD5(data []byte) string {
	sum := md5.Sum(data)
	return base64.StdEncoding.EncodeToString(sum[:])
}

func dialWithStallTimeout(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: 15 * time.Second}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return stallConn{conn}, nil
}

// stallConn fails a transfer that stops moving, however long a moving one takes.
type stallConn struct{ net.Conn }

func (c stallConn) Read(data []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(stallTimeout))
	return c.Conn.Read(data)
}

func (c stallConn) Write(data []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(stallTimeout))
	return c.Conn.Write(data)
}
