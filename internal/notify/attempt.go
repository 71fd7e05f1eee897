package notify

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"syscall"
	"time"

	"majordomo/api/v1alpha2"
)

// maxAnswer bounds what a try holds of the other side's words. Hundreds may be under way.
const maxAnswer = 128 << 10

// attempt is one try of one delivery.
type attempt struct {
	*Dispatcher
	delivery
}

// secret reads a value without the line end or byte-order mark that an editor left.
func (a *attempt) secret(ctx context.Context, selector v1alpha2.SecretKeySelector) (string, error) {
	data, err := a.channel.Owner.Secret(ctx, selector.Secret.Name)
	if err != nil {
		return "", passing("Secret %s cannot be read: %v", selector.Secret.Name, err)
	}
	value := strings.TrimRight(strings.TrimPrefix(string(data[selector.Key]), "\ufeff"), "\r\n")
	if value == "" {
		return "", passing("there is no Secret %s with a value for the key %s: create it, or correct the entry", selector.Secret.Name, selector.Key)
	}
	return value, nil
}

func (a *attempt) tlsConfig(ctx context.Context) (*tls.Config, error) {
	config := &tls.Config{}
	authorities, err := a.channel.Owner.TrustedCA(ctx)
	if err == nil && authorities != "" {
		if config.RootCAs, err = x509.SystemCertPool(); err == nil {
			config.RootCAs.AppendCertsFromPEM([]byte(strings.TrimPrefix(authorities, "\ufeff")))
		}
	}
	if err != nil {
		return nil, passing("spec.trustedCA cannot be read: %v", err)
	}
	return config, nil
}

// awsMetadata is the one metadata service of the large clouds that is not link-local.
var awsMetadata = netip.MustParseAddr("fd00:ec2::254")

// dialer keeps a resource from sending the manager to its node's metadata service. It looks after
// name resolution, so no name gets around it.
var dialer = &net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
	if target, err := netip.ParseAddrPort(address); err != nil || barred(target.Addr()) {
		return final("the host has a link-local or metadata address, which is not allowed: use another")
	}
	return nil
}}

func barred(address netip.Addr) bool {
	return address.Unmap().IsLinkLocalUnicast() || address.WithZone("") == awsMetadata
}

// failure is an error whose text may be shown.
type failure struct {
	text string
	// final is set if another try would end the same way.
	final      bool
	retryAfter time.Duration
}

func (f *failure) Error() string { return f.text }

func passing(format string, args ...any) *failure {
	return &failure{text: fmt.Sprintf(format, args...)}
}

func final(format string, args ...any) *failure {
	return &failure{text: fmt.Sprintf(format, args...), final: true}
}

// explain words an error afresh, since libraries put the URL or the server's answer in theirs.
func explain(err error) *failure {
	if known, ok := errors.AsType[*failure](err); ok {
		return known
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return final("the server's certificate is not trusted, has expired or is for another name: for a private authority, set spec.trustedCA")
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return passing("the host name does not resolve: check its spelling")
	}
	if errors.Is(err, syscall.ECONNREFUSED) {
		return passing("the connection was refused: check the host and port")
	}
	if slow, ok := errors.AsType[net.Error](err); ok && slow.Timeout() {
		return passing("the server did not answer in time: check the host and port, and that the manager may reach them")
	}
	return passing("the connection failed, or the server speaks another protocol: check the host and port, and whether it expects TLS")
}
