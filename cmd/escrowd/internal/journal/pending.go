package journal

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// pending is the two hidden files beside a journal that have its latest intents, and that escrowsim audit reads with it.
// They take the intents in turn, so that one can be emptied while changes are under way.
type pending [2]*file

// mostPendingBytes ends a file's turn before its second is over, so that the kernel reuses memory that is still in the cache.
const mostPendingBytes = 1 << 20

func openPending(journal string) (*pending, error) {
	journal, err := filepath.EvalSymlinks(journal)
	if err != nil {
		return nil, err
	}
	folder, name := filepath.Split(journal)
	first, err := openFile(filepath.Join(folder, "."+name+".pending-0"))
	if err != nil {
		return nil, err
	}
	second, err := openFile(filepath.Join(folder, "."+name+".pending-1"))
	if err != nil {
		return nil, errors.Join(err, first.handle.Close())
	}
	return &pending{first, second}, nil
}

// renewed returns a file once it is empty, or another in place of one that was deleted.
func renewed(f *file) (*file, error) {
	if !isDeleted(f.handle) {
		return f, f.empty()
	}
	fresh, err := openFile(f.handle.Name())
	if err == nil {
		_ = f.handle.Close() // it has nothing that is needed
	}
	return fresh, err
}

// recoverInto adds to a journal the intents that a crash has left with no answer, and empties the files.
// If the answer is in a file that was rotated away, the intent is added too, and an audit joins the two.
func (p *pending) recoverInto(journal *file) error {
	var intents []byte
	for _, f := range p {
		rows, err := os.ReadFile(f.handle.Name())
		if err != nil {
			return err
		}
		intents = append(intents, rows...)
	}
	if len(intents) == 0 {
		return nil
	}
	const slack = 16 << 20 // for the answers of older intents, which stand among theirs
	isAnswered, err := lastIntents(journal, 2*int64(len(intents))+slack)
	if err != nil {
		return err
	}
	var unanswered []byte
	for row := range bytes.Lines(intents) {
		if intent := intentOf(row); intent != "" && !isAnswered[intent] {
			unanswered = append(unanswered, row...)
		}
	}
	_, err = journal.write(unanswered)
	if err := errors.Join(err, journal.sync()); err != nil {
		return fmt.Errorf("cannot add the changes that a crash interrupted to the journal: %w", err)
	}
	return errors.Join(p[0].empty(), p[1].empty())
}

// lastIntents returns those that the rows name in the last bytes of a file.
func lastIntents(f *file, length int64) (map[string]bool, error) {
	size, err := f.handle.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	intents := map[string]bool{}
	rows := bufio.NewScanner(io.NewSectionReader(f.handle, max(size-length, 0), length))
	rows.Buffer(nil, int(length)+1)
	for rows.Scan() {
		intents[intentOf(rows.Bytes())] = true
	}
	return intents, rows.Err()
}

// intentOf is empty for what is no row, as a power cut may leave.
func intentOf(row []byte) string {
	rest, isRow := bytes.CutPrefix(row, []byte(rowStart))
	if !isRow || bytes.IndexByte(row, 0) >= 0 {
		return ""
	}
	intent, _, _ := bytes.Cut(rest, []byte(`"`))
	return string(intent)
}

// close leaves the files only if they may have an intent that the journal lacks.
func (p *pending) close(isNeeded bool) (err error) {
	for _, f := range p {
		err = errors.Join(err, f.handle.Close())
		if !isNeeded {
			_ = os.Remove(f.handle.Name()) // the next start copes with one that is left
		}
	}
	return err
}
