package plugins

import (
	"crypto"
	"crypto/rsa"
	"crypto/x509"
	_ "embed"
	"encoding/base64"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"fmt"
	"time"
)

// jenkinsRoot is the Jenkins project's public signing root. Later roots come with the WAR.
//
//go:embed jenkins-root.pem
var jenkinsRoot []byte

// maxSignatureBytes is small, since the signature is decoded before anything vouches for it.
const maxSignatureBytes = 1 << 20

type signature struct {
	Certificates [][]byte `json:"certificates"`
	Signature512 string   `json:"correct_signature512"`
}

// verify accepts only a SHA-512 signature by a certificate that chains to roots.
func (d *document) verify(roots *x509.CertPool, now time.Time) error {
	if d.members["signature"].length > maxSignatureBytes {
		return tooLarge("it", maxSignatureBytes)
	}
	var signed signature
	if err := d.decode(d.members["signature"], &signed); err != nil {
		return err
	}
	if len(signed.Certificates) == 0 || signed.Signature512 == "" {
		return errors.New("it has no SHA-512 signature")
	}
	key, err := signed.trustedKey(roots, now)
	if err != nil {
		return err
	}
	proof := decodeBinary(signed.Signature512)
	// The published files are signed as they are written, which spares a second pass.
	if rsa.VerifyPKCS1v15(key, crypto.SHA512, d.writtenDigest, proof) == nil {
		return nil
	}
	digest, err := d.canonicalDigest()
	if err != nil {
		return err
	}
	if rsa.VerifyPKCS1v15(key, crypto.SHA512, digest, proof) != nil {
		return errors.New("it was changed after it was signed, as by a mirror that rewrites URLs")
	}
	return nil
}

func (s signature) trustedKey(roots *x509.CertPool, now time.Time) (*rsa.PublicKey, error) {
	var leaf *x509.Certificate
	intermediates := x509.NewCertPool()
	for _, der := range s.Certificates {
		if block, _ := pem.Decode(der); block != nil {
			der = block.Bytes // some mirrors store PEM here
		}
		certificate, err := x509.ParseCertificate(der)
		if err != nil {
			return nil, fmt.Errorf("its certificate is unreadable: %w", err)
		}
		if leaf == nil {
			leaf = certificate
		}
		intermediates.AddCert(certificate)
	}
	_, err := leaf.Verify(x509.VerifyOptions{
		Roots: roots, Intermediates: intermediates, CurrentTime: now, KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageAny},
	})
	if err != nil {
		return nil, fmt.Errorf("its certificate is not trusted: %w", err)
	}
	key, ok := leaf.PublicKey.(*rsa.PublicKey)
	if !ok {
		return nil, errors.New("its certificate has no RSA key")
	}
	return key, nil
}

// decodeBinary reads hex or base64, as Jenkins does, and returns nil for anything else.
func decodeBinary(text string) []byte {
	if decoded, err := hex.DecodeString(text); err == nil {
		return decoded
	}
	if decoded, err := base64.StdEncoding.DecodeString(text); err == nil {
		return decoded
	}
	return nil
}
