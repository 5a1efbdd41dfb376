package table

import (
	"encoding/json"
	"strings"
)

// cutMember returns the first member of what follows an object's brace, and the rest. The object must be valid
// JSON. It leaves values as text, so that numbers keep every digit, and is ten times as quick as a decoder.
func cutMember(text string) (key, value, rest string, found bool) {
	text = skipBetween(text)
	if text[0] == '}' {
		return "", "", "", false
	}
	length := stringLength(text)
	key = unquote(text[:length])
	text = skipBetween(text[length:])
	length = valueLength(text)
	return key, text[:length], text[length:], true
}

// skipBetween takes away what stands between keys and values.
func skipBetween(text string) string {
	at := 0
	for text[at] <= ' ' || text[at] == ',' || text[at] == ':' {
		at++
	}
	return text[at:]
}

func stringLength(text string) int {
	at := 1
	for ; text[at] != '"'; at++ {
		if text[at] == '\\' {
			at++
		}
	}
	return at + 1
}

func valueLength(text string) int {
	switch text[0] {
	case '"':
		return stringLength(text)
	case '{', '[':
		return nestedLength(text)
	}
	at := 1
	for text[at] > ' ' && text[at] != ',' && text[at] != '}' {
		at++
	}
	return at
}

func nestedLength(text string) int {
	for at, depth := 0, 0; ; at++ {
		switch text[at] {
		case '"':
			at += stringLength(text[at:]) - 1
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		}
		if depth == 0 {
			return at + 1
		}
	}
}

func unquote(text string) string {
	if strings.IndexByte(text, '\\') < 0 {
		return text[1 : len(text)-1]
	}
	var plain string
	_ = json.Unmarshal([]byte(text), &plain) // it is valid
	return plain
}

// plainLength returns that of the whole number, the word or the string that starts some text with no backslash, or else 0.
func plainLength(text string) int {
	if strings.HasPrefix(text, `"`) {
		if length := strings.IndexByte(text[1:], '"'); length >= 0 {
			return length + 2
		}
		return 0
	}
	digits := 0
	for digits < len(text) && '0' <= text[digits] && text[digits] <= '9' && (digits == 0 || text[0] != '0') {
		digits++
	}
	for _, word := range [...]string{"true", "false", "null"} {
		if digits == 0 && strings.HasPrefix(text, word) {
			return len(word)
		}
	}
	return digits
}
