// Package storekey makes the key of a snapshot store, without linking the store itself.
package storekey

import "filippo.io/age"

// Generate returns a new age identity, in the form that `age -d -i` reads.
func Generate() (string, error) {
	identity, err := age.GenerateX25519Identity()
	if err != nil {
		return "", err
	}
	return identity.String(), nil
}
