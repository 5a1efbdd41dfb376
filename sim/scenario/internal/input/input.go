// Package input holds what every reader of users' files shares: opening a file
// as text, comparing names loosely, and saying what is wrong.
package input

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/internal/text/wording"
)

// Mistake is something wrong in a file. Line and Column are 0 where the reader
// does not know them.
type Mistake struct {
	Line, Column  int
	Cause, Remedy string
}

func (m *Mistake) Error() string { return m.Cause + "; " + m.Remedy }

// At places the mistake, and returns it.
func (m *Mistake) At(line, column int) *Mistake {
	m.Line, m.Column = line, column
	return m
}

// Wrong returns a Mistake with no place.
func Wrong(cause, remedy string) *Mistake { return &Mistake{Cause: cause, Remedy: remedy} }

// From gives an error of package quantity, or any other, as a Mistake.
func From(err error) *Mistake {
	if e, ok := errors.AsType[*quantity.Error](err); ok {
		return Wrong(e.Cause, e.Remedy)
	}
	if mistake, ok := errors.AsType[*Mistake](err); ok || err == nil {
		return mistake
	}
	return Wrong(err.Error(), "correct it")
}

// Open opens a file that is not known to be larger than maxBytes.
func Open(path string, maxBytes int64) (*os.File, *Mistake) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, Unreadable(err)
	case info.IsDir():
		return nil, Wrong("this is a folder", "name a file in it")
	case info.Size() > maxBytes:
		return nil, TooLarge(maxBytes)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, Unreadable(err)
	}
	return file, nil
}

// ReadFile returns the bytes of a file of at most maxBytes, which may be a pipe.
func ReadFile(path string, maxBytes int64) ([]byte, *Mistake) {
	file, mistake := Open(path, maxBytes)
	if mistake != nil {
		return nil, mistake
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, maxBytes+1))
	if err != nil {
		return nil, Unreadable(err)
	}
	if int64(len(data)) > maxBytes {
		return nil, TooLarge(maxBytes)
	}
	return data, nil
}

// CheckPath is the remedy for a file that does not exist.
const CheckPath = "check the path"

// Unreadable words an error of the operating system.
func Unreadable(err error) *Mistake {
	if errors.Is(err, fs.ErrNotExist) {
		return Wrong("there is no such file", CheckPath)
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return Wrong("the file cannot be read: "+err.Error(), "check its path and permissions")
}

// TooLarge refuses a file of more than maxBytes.
func TooLarge(maxBytes int64) *Mistake {
	return Wrong(fmt.Sprintf("the file is larger than the limit of %d MiB", maxBytes>>20), "use a smaller file")
}

// Text decodes UTF-8, or what a byte-order mark announces. Bytes that do not
// decode become U+FFFD, which [Garbled] finds.
func Text(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
}

// Garbled refuses text that came from a file in some other encoding.
func Garbled(text string) *Mistake {
	if strings.ContainsRune(text, utf8.RuneError) || strings.ContainsRune(text, 0) {
		return Wrong(wording.Quote(text)+" is not UTF-8 text", "save the file as UTF-8")
	}
	return nil
}
