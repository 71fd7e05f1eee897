package updatecenter

import (
	"bytes"
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha512"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/hex"
	"encoding/json"
	"encoding/pem"
	"errors"
	"io/fs"
	"maps"
	"math/big"
	"os"
	"sync"
	"time"
)

type signer struct {
	key        *rsa.PrivateKey
	root, leaf []byte
}

// One key serves root and leaf, and every Center of a process, since making one is slow.
var authority = sync.OnceValue(func() signer { return newSigner(must(rsa.GenerateKey(rand.Reader, 2048))) })

// UseAuthority signs with the key kept in a file, which it makes if need be, so that the root stays
// the same between runs. Call it before anything else in this package.
func UseAuthority(keyFile string) error {
	der, err := os.ReadFile(keyFile)
	if errors.Is(err, fs.ErrNotExist) {
		return os.WriteFile(keyFile, x509.MarshalPKCS1PrivateKey(authority().key), 0o600)
	}
	if err != nil {
		return err
	}
	key, err := x509.ParsePKCS1PrivateKey(der)
	if err == nil {
		authority = sync.OnceValue(func() signer { return newSigner(key) })
	}
	return err
}

// newSigner makes the same certificates for the same key.
func newSigner(key *rsa.PrivateKey) signer {
	template := func(serial int64, name string) *x509.Certificate {
		return &x509.Certificate{
			SerialNumber: big.NewInt(serial), Subject: pkix.Name{CommonName: name}, BasicConstraintsValid: true,
			NotBefore: time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC), NotAfter: time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC),
		}
	}
	root, leaf := template(1, "Test update centre root"), template(2, "Test update centre")
	root.IsCA, root.KeyUsage = true, x509.KeyUsageCertSign
	return signer{
		key:  key,
		root: must(x509.CreateCertificate(rand.Reader, root, root, key.Public(), key)),
		leaf: must(x509.CreateCertificate(rand.Reader, leaf, root, key.Public(), key)),
	}
}

// RootPEM returns the root that signs the metadata of every Center in this process.
func RootPEM() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: authority().root})
}

// Sign returns metadata as JSON with a signature, in place of any that it had.
func Sign(metadata map[string]any) []byte {
	metadata = maps.Clone(metadata)
	delete(metadata, "signature")
	digest := sha512.Sum512(canonical(metadata))
	metadata["signature"] = map[string]any{
		"certificates":         [][]byte{authority().leaf},
		"correct_digest512":    hex.EncodeToString(digest[:]),
		"correct_signature512": hex.EncodeToString(must(rsa.SignPKCS1v15(nil, authority().key, crypto.SHA512, digest[:]))),
	}
	return canonical(metadata)
}

func canonical(value any) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	must(0, encoder.Encode(value))
	return bytes.TrimSpace(text.Bytes())
}
