package input

import (
	"cmp"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"
)

// Tidy returns one spelling for all that look alike: that differ only in spacing
// or in how accents are encoded.
func Tidy(name string) string { return norm.NFC.String(strings.Join(strings.Fields(name), " ")) }

// Fold is like [Tidy], and also ignores case, the width of letters, and the accents that a keyboard may lack.
func Fold(name string) string {
	if isPlain(name) {
		return strings.ToLower(name)
	}
	return Tidy(strings.Map(func(r rune) rune {
		if '\u0300' <= r && r <= '\u036f' { // the marks of other scripts, such as those of kana, make other letters
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFD.String(width.Fold.String(name))))
}

// FoldValue is like [Fold], and also takes 12.0 for 12: exports write whole
// numbers so where a column has a gap. 12.000 may be thousands, and stays.
func FoldValue(cell string) string { return withoutZeroFraction(Fold(cell)) }

// FoldName is like [FoldValue] for the name of a counter, where an accent makes another word. It also
// drops the apostrophe by which exports keep a spreadsheet from reading '0012 as a number.
func FoldName(name string) string {
	if digits, isMarked := strings.CutPrefix(name, "'"); isMarked && strings.IndexAny(digits, "0123456789") == 0 {
		name = digits
	}
	if !isPlain(name) {
		name = Tidy(width.Fold.String(name))
	}
	return withoutZeroFraction(strings.ToLower(name))
}

// isPlain reports ASCII with no spaces, as most codes are, which is much faster to fold.
func isPlain(name string) bool {
	return !strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' })
}

func withoutZeroFraction(cell string) string {
	switch fraction := strings.TrimLeft(cell, "0123456789"); fraction {
	case ".0", ",0", ".00", ",00":
		return cmp.Or(strings.TrimSuffix(cell, fraction), cell)
	}
	return cell
}

// FoldHeader is like [Fold], and also ignores what separates words, and the # of a header that is a comment.
func FoldHeader(header string) string {
	return wordBreaks.Replace(strings.TrimPrefix(Fold(header), "#"))
}

var wordBreaks = strings.NewReplacer(" ", "", "_", "", "-", "")
