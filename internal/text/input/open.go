package input

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/escrowsim/escrowsim/internal/text/wording"
)

// File yields the bytes of a file, unzipped if it is gzip. Its errors are for [Unreadable].
type File struct {
	io.Closer
	bytes          io.Reader
	zipped         bool
	read, maxBytes int64
}

// Open opens a file, which may be a pipe, of at most maxBytes once it is unzipped.
func Open(path string, maxBytes int64) (*File, *wording.Mistake) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, Unreadable(err)
	case info.IsDir():
		return nil, wording.Wrong("this is a folder", "name a file in it")
	case info.Size() > maxBytes:
		return nil, TooLarge(maxBytes)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, Unreadable(err)
	}
	f := &File{Closer: file, maxBytes: maxBytes}
	if mistake := f.start(bufio.NewReaderSize(file, 64<<10)); mistake != nil {
		_ = file.Close()
		return nil, mistake
	}
	return f, nil
}

func (f *File) start(raw *bufio.Reader) *wording.Mistake {
	f.zipped = startsWith(raw, "\x1f\x8b")
	if f.zipped {
		unzipped, err := gzip.NewReader(raw)
		if err != nil {
			return damaged(err)
		}
		raw = bufio.NewReader(unzipped)
	}
	f.bytes = raw
	for _, kind := range binaryKinds {
		if startsWith(raw, kind.start) {
			return wording.Wrong("this is "+kind.name, kind.remedy)
		}
	}
	return nil
}

func startsWith(r *bufio.Reader, start string) bool {
	head, _ := r.Peek(len(start)) // the next read meets the same error
	return string(head) == start
}

const (
	exportSheet = "save the sheet as CSV, with File > Save As > CSV UTF-8 in Excel, or File > Download in Google Sheets"
	unpack      = "unpack it, or compress it with gzip"
)

// binaryKinds are the files that people take for tables, by their first bytes.
var binaryKinds = []struct{ start, name, remedy string }{
	{"PK\x03\x04", "a spreadsheet (.xlsx, .ods) or a zip archive", exportSheet + "; unpack an archive"},
	{"\xd0\xcf\x11\xe0", "a spreadsheet (.xls)", exportSheet},
	{"PAR1\x15", "a Parquet file", "export it as CSV or JSON lines"},
	{"SQLite format 3\x00", "an SQLite database", "export a query with sqlite3 -csv -header"},
	{"%PDF-", "a PDF", "export the table as CSV from where it came"},
	{"\x28\xb5\x2f\xfd", "compressed with zstd", unpack},
	{"\xfd7zXZ", "compressed with xz", unpack},
	{"BZh91AY", "compressed with bzip2", unpack},
	{"\x1f\x8b", "compressed with gzip twice", "unpack it once"},
}

// EndAt leaves out what a file that grows has gained since it had a size. One that is zipped does not grow.
func (f *File) EndAt(size int64) {
	if !f.zipped {
		f.bytes = io.LimitReader(f.bytes, size)
	}
}

func (f *File) Read(p []byte) (int, error) {
	n, err := f.bytes.Read(p)
	f.read += int64(n)
	if f.read > f.maxBytes {
		mistake := TooLarge(f.maxBytes)
		if f.zipped {
			mistake.Cause = "once it is unzipped, " + mistake.Cause
		}
		return 0, mistake
	}
	if f.zipped && err != nil && !errors.Is(err, io.EOF) {
		return n, damaged(err)
	}
	return n, err
}

func damaged(err error) *wording.Mistake {
	return wording.Wrong("the gzip file is cut short or damaged ("+strings.TrimPrefix(err.Error(), "gzip: ")+")", "copy or compress it again")
}

// ReadFile returns all that [Open] yields.
func ReadFile(path string, maxBytes int64) ([]byte, *wording.Mistake) {
	file, mistake := Open(path, maxBytes)
	if mistake != nil {
		return nil, mistake
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(file)
	if err != nil {
		return nil, Unreadable(err)
	}
	return data, nil
}

// CheckPath is the remedy for a file that does not exist.
const CheckPath = "check the path"

// Unreadable words an error of the operating system, or of a [File].
func Unreadable(err error) *wording.Mistake {
	if mistake, ok := errors.AsType[*wording.Mistake](err); ok {
		return mistake
	}
	if errors.Is(err, fs.ErrNotExist) {
		return wording.Wrong("there is no such file", CheckPath)
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return wording.Wrong("the file cannot be read: "+err.Error(), "check its path and permissions")
}

// TooLarge refuses a file of more than maxBytes.
func TooLarge(maxBytes int64) *wording.Mistake {
	return wording.Wrong(fmt.Sprintf("the file is larger than the limit of %d MiB", maxBytes>>20), "use a smaller file")
}
