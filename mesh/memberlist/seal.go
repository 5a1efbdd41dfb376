package memberlist

import (
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"

	"golang.org/x/crypto/chacha20poly1305"
)

// A sealed piece is a byte for the version, a random nonce, and the piece under XChaCha20-Poly1305,
// which authenticates the version too. That cipher draws a key of its own for each piece from
// 128 bits of the nonce, so a secret does not wear out.
const (
	wireVersion  = 2
	sealHead     = 1 + chacha20poly1305.NonceSizeX
	sealOverhead = sealHead + chacha20poly1305.Overhead
)

// Why bytes cannot be opened. Nothing vouches for the version of such bytes, so each is a guess.
var (
	errEarlier = errors.New("it looks like an earlier release's, which this one does not hear; upgrade every member")
	errLater   = errors.New("it is of a later release, or not from a member")
	errSecret  = errors.New("it cannot be decrypted, so its sender has another secret, or it was changed on its way")
)

func wrongVersion(first byte) error {
	switch first {
	case 0, 1, 10: // with which hashicorp/memberlist starts an encrypted datagram or stream
		return errEarlier
	}
	return errLater
}

// key is what one secret gives.
type key struct {
	cipher.AEAD
	id keyID
}

// keyID is the same for the same secret.
type keyID [sha256.Size]byte

// keyring has the key of the secret, and then that of the second secret if there is one.
type keyring []key

func newKeyring(secret, second []byte) (keyring, error) {
	secrets := [][]byte{secret}
	if len(second) > 0 {
		secrets = append(secrets, second)
	}
	var keys keyring
	for _, secret := range secrets {
		if len(secret) != SecretSize {
			return nil, fmt.Errorf("a secret has %d bytes, and must have %d", len(secret), SecretSize)
		}
		derived, err := hkdf.Key(sha256.New, secret, nil, "escrowsim mesh pieces", chacha20poly1305.KeySize)
		if err != nil {
			return nil, err
		}
		aead, err := chacha20poly1305.NewX(derived)
		if err != nil {
			return nil, err
		}
		keys = append(keys, key{aead, sha256.Sum256(derived)})
	}
	return keys, nil
}

// find returns the first key for an id that it lacks.
func (keys keyring) find(id keyID) key {
	for _, k := range keys {
		if k.id == id {
			return k
		}
	}
	return keys[0]
}

func (k key) seal(piece []byte) []byte {
	sealed := make([]byte, sealHead, len(piece)+sealOverhead)
	sealed[0] = wireVersion
	_, _ = rand.Read(sealed[1:]) // it never fails
	return k.Seal(sealed, sealed[1:], piece, sealed[:1])
}

// open returns the piece, in memory of its own, and the key that it was sealed with.
func (keys keyring) open(sealed []byte) ([]byte, key, error) {
	if len(sealed) > 0 && sealed[0] != wireVersion {
		return nil, key{}, wrongVersion(sealed[0])
	}
	if len(sealed) < sealOverhead {
		return nil, key{}, errSecret
	}
	for _, k := range keys {
		if piece, err := k.Open(nil, sealed[1:sealHead], sealed[sealHead:], sealed[:1]); err == nil {
			return piece, k, nil
		}
	}
	return nil, key{}, errSecret
}
