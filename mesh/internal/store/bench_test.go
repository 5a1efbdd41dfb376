package store

import (
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"go.etcd.io/bbolt"
)

// round is what a member asks of its store between two syncs: two fixed records, and for each
// new key a search and a record.
func round(keys int, get func([]byte) error, put func(key, value []byte) error) error {
	err := errors.Join(put([]byte("m"), make([]byte, 200)), put([]byte("cstock"), make([]byte, 30)))
	for range keys {
		key := fmt.Appendf(nil, "r%016x%016x", rand.Uint64(), rand.Uint64())
		err = errors.Join(err, get(key), put(key, make([]byte, 16)))
	}
	return err
}

func onPebble(b *testing.B) func(keys int) error {
	s, err := Lock(Options{FS: vfs.Default, Dir: b.TempDir(), Logger: slog.New(slog.DiscardHandler), Failed: func(err error) { b.Error(err) }})
	must(b, err)
	must(b, s.Load())
	b.Cleanup(func() { must(b, s.Close()) })
	get := func(key []byte) error { _, err := s.Get(key); return err }
	return func(keys int) error {
		return errors.Join(round(keys, get, func(key, value []byte) error { s.Put(key, value); return nil }), s.Commit())
	}
}

func onBolt(b *testing.B) func(keys int) error {
	db, err := bbolt.Open(filepath.Join(b.TempDir(), "db"), 0o600, &bbolt.Options{FreelistType: bbolt.FreelistMapType, NoFreelistSync: true})
	must(b, err)
	b.Cleanup(func() { must(b, db.Close()) })
	return func(keys int) error {
		return db.Update(func(tx *bbolt.Tx) error {
			bucket, err := tx.CreateBucketIfNotExists([]byte("all"))
			if err != nil {
				return err
			}
			return round(keys, func(key []byte) error { bucket.Get(key); return nil }, bucket.Put)
		})
	}
}

// kBWritten needs Linux.
func kBWritten(b *testing.B) (bytes float64) {
	counts, err := os.ReadFile("/proc/self/io")
	if err != nil {
		b.Skip(err)
	}
	_, rest, _ := strings.Cut(string(counts), "\nwrite_bytes:")
	_, err = fmt.Sscan(rest, &bytes)
	must(b, err)
	return bytes / 1000
}

// BenchmarkEngines compares the store with bbolt, each with 200,000 keys in it at the start.
func BenchmarkEngines(b *testing.B) {
	for i, open := range []func(*testing.B) func(int) error{onPebble, onBolt} {
		commit := open(b)
		for range 40 {
			must(b, commit(5000))
		}
		for _, keys := range []int{0, 64} {
			b.Run(fmt.Sprint([]string{"pebble", "bbolt"}[i], "/keys=", keys), func(b *testing.B) {
				before := kBWritten(b)
				for b.Loop() {
					must(b, commit(keys))
				}
				b.ReportMetric((kBWritten(b)-before)/float64(b.N), "kB-written/op")
			})
		}
	}
}
