package audit

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"slices"

	"github.com/cespare/xxhash/v2"
)

// keyHash stands for a key. Among ten million, the chance that two share one is below 10^-10. Zero is no key.
type keyHash struct {
	most uint64
	more uint16
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func hashKey(key []byte) keyHash {
	return keyHash{xxhash.Sum64(key), uint16(crc32.Checksum(key, castagnoli))}
}

// keys keeps the text of keys, each after its length. A result names few of them, so those of a large history go to a temporary file.
type keys struct {
	recent []byte
	file   *os.File
	err    error
}

const mostKeyBytesInMemory = 16 << 20

func (k *keys) add(key string) keyHash {
	if len(k.recent) > mostKeyBytesInMemory {
		k.spill()
	}
	k.recent = append(binary.AppendUvarint(k.recent, uint64(len(key))), key...)
	return hashKey(k.recent[len(k.recent)-len(key):])
}

func (k *keys) spill() {
	if k.file == nil && k.err == nil {
		k.file, k.err = os.CreateTemp("", "escrowsim-keys-")
		if k.err == nil {
			_ = os.Remove(k.file.Name()) // so that no kill leaves it; where an open file cannot be removed, close does
		}
	}
	if k.err == nil {
		_, k.err = k.file.Write(k.recent)
	}
	k.recent = k.recent[:0]
}

// spell sets each of the texts to the key that has its hash, and empties the map.
func (k *keys) spell(texts map[keyHash][]*string) error {
	if len(texts) == 0 {
		return nil
	}
	var all io.Reader = bytes.NewReader(k.recent)
	if k.file != nil {
		all = io.MultiReader(io.NewSectionReader(k.file, 0, 1<<62), all)
	}
	reader := bufio.NewReader(all)
	var key []byte
	for len(texts) > 0 && k.err == nil {
		var length uint64
		length, k.err = binary.ReadUvarint(reader)
		if k.err != nil {
			break
		}
		key = slices.Grow(key[:0], int(length))[:length]
		_, k.err = io.ReadFull(reader, key)
		hash := hashKey(key)
		for _, text := range texts[hash] {
			*text = string(key)
		}
		delete(texts, hash)
	}
	if k.err != nil {
		return fmt.Errorf("cannot keep the history's keys in a temporary file: %w; set TMPDIR to a folder with room for them", k.err)
	}
	return nil
}

func (k *keys) close() error {
	if k.file == nil {
		return nil
	}
	err := k.file.Close()
	if removal := os.Remove(k.file.Name()); !errors.Is(removal, os.ErrNotExist) {
		return errors.Join(err, removal)
	}
	return err
}
