package atomicfile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// WriteWithBackup is WriteBytes for a file that people edit. If the file holds anything
// else, that is first copied to PATH.1.bak, or the next number that is free. It returns
// the path of that copy, or "" if none was needed.
func WriteWithBackup(path string, data []byte) (backup string, err error) {
	if backup, err = backUp(path, data); err != nil {
		return "", fmt.Errorf("%s was left as it is, since no copy of it could be kept: %w", path, err)
	}
	return backup, WriteBytes(path, data)
}

func backUp(path string, replacement []byte) (string, error) {
	info, _ := os.Stat(path) // if this fails but for a new file, so will the write
	if info == nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return "", nil
	}
	old, err := os.ReadFile(path)
	if err != nil || bytes.Equal(old, replacement) {
		return "", err
	}
	// The copy goes beside the file itself, and not beside a link such as /dev/stdout.
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return "", err
	}
	for number := 1; ; number++ {
		backup := fmt.Sprintf("%s.%d.bak", path, number)
		if _, err := os.Lstat(backup); errors.Is(err, fs.ErrNotExist) {
			return backup, writeAnew(backup, info, writing(old))
		} else if err != nil {
			return "", err
		}
		if kept, _ := os.ReadFile(backup); bytes.Equal(kept, old) {
			return backup, nil
		}
	}
}
