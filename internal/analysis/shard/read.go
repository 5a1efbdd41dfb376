package shard

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/escrowsim/escrowsim/sim"
)

// maxFileBytes holds a thousand shards that each list all the failures that they may.
const maxFileBytes = 256 << 20

// Files returns the files that [Merge] reads for some paths, as far as they can be listed.
func Files(paths []string) (files []string) {
	for _, path := range paths {
		some, _ := filesOf(path)
		files = append(files, some...)
	}
	return files
}

// filesOf returns a file's own path, or those of the JSON files in a folder.
func filesOf(path string) ([]string, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, plain(err)
	}
	entries, err := os.ReadDir(path)
	var paths []string
	for _, entry := range entries {
		// macOS leaves a hidden ._NAME beside each file that it copies to a share.
		if name := entry.Name(); strings.EqualFold(filepath.Ext(name), ".json") && !strings.HasPrefix(name, ".") {
			paths = append(paths, filepath.Join(path, name))
		}
	}
	if err == nil && len(paths) == 0 {
		err = errors.New("the folder has no .json files")
	}
	return paths, plain(err)
}

// plain takes the path out of an error, since a problem is listed under its file's name.
func plain(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// readFile returns the results in a file, as far as they can be read.
func readFile(path string) ([]*Result, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, plain(err)
	}
	defer func() { _ = file.Close() }()
	limited := &io.LimitedReader{R: file, N: maxFileBytes + 1}
	results, err := read(limited)
	if limited.N == 0 {
		err = fmt.Errorf("larger than the limit of %d MiB; keep each shard in a file of its own", maxFileBytes>>20)
	}
	return results, plain(err)
}

// read takes one result or several in a row, in UTF-8 or what a byte-order mark announces.
func read(from io.Reader) (results []*Result, err error) {
	decoder := json.NewDecoder(transform.NewReader(from, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	for {
		var value json.RawMessage
		err := decoder.Decode(&value)
		_, malformed := errors.AsType[*json.SyntaxError](err)
		switch {
		case errors.Is(err, io.EOF) && len(results) > 0:
			return results, nil
		case errors.Is(err, io.EOF):
			return nil, errors.New("cut short: the file is empty")
		case errors.Is(err, io.ErrUnexpectedEOF):
			return results, errors.New("cut short: the file ends in the middle of its JSON")
		case malformed || err == nil && value[0] != '{':
			return results, errors.New("holds text that is not a shard's JSON; write it with -o FILE, or with --json and without stderr")
		case err != nil:
			return results, err
		}
		result, err := decode(value)
		if err != nil {
			return results, err
		}
		results = append(results, result)
	}
}

func decode(object []byte) (*Result, error) {
	var head struct {
		Version      int
		Seeds, Shard json.RawMessage
		Failures     []json.RawMessage
	}
	switch err := json.Unmarshal(object, &head); {
	case err == nil && head.Version > sim.ResultVersion:
		return nil, fmt.Errorf("has format version %d, and this build reads up to %d; merge with the build that swept", head.Version, sim.ResultVersion)
	case err == nil && head.Seeds == nil && len(head.Failures) > 0:
		return nil, errors.New("cut short: the program of --exec failed, and ended the sweep; see the failure in the file")
	case err != nil || head.Version < 1 || head.Shard == nil:
		return nil, errors.New("is not the result of a sweep with --shard; leave it out")
	}
	result := &Result{}
	if err := json.Unmarshal(object, result); err != nil || !hasExactly(object, result) {
		return nil, errors.New("lacks fields or has unknown ones; merge it as it was written, with the build that swept")
	}
	if result.spellSeeds() {
		return nil, errors.New("its seeds differ from their text, as when jq rounds large numbers; merge it as it was written")
	}
	return result, nil
}

// hasExactly reports whether decoding neither dropped a field, nor took a missing one or a null for zero.
func hasExactly(object []byte, result *Result) bool {
	var stored, decoded any
	encoded, err := json.Marshal(result)
	err = cmp.Or(err, json.Unmarshal(object, &stored), json.Unmarshal(encoded, &decoded))
	return err == nil && reflect.DeepEqual(withoutSeedTexts(stored), withoutSeedTexts(decoded)) &&
		result.FailedBy != nil && result.Situations != nil && result.Shard.Advice != nil
}

// withoutSeedTexts deletes from decoded JSON the fields that repeat a seed, which the first release did not write.
func withoutSeedTexts(value any) any {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			withoutSeedTexts(element)
		}
	case map[string]any:
		for key, field := range value {
			withoutSeedTexts(field)
			if strings.HasSuffix(key, "_text") {
				delete(value, key)
			}
		}
	}
	return value
}
