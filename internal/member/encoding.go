package member

import (
	"encoding/binary"

	"github.com/escrowsim/escrowsim/internal/protocol/varint"
)

func encode[T any, M varint.Message[T]](data []byte, value M) []byte {
	data, _ = varint.Codec[T, M]{}.AppendMessage(data, value) // which fails only for another type
	return data
}

// decode returns nil for bytes that encode did not write.
func decode[T any, M varint.Message[T]](data []byte) M {
	value, _ := varint.Codec[T, M]{}.DecodeMessage(data)
	decoded, _ := value.(M)
	return decoded
}

// longestText is far more than any name, key or address has.
const longestText = 1 << 12

// codeText reads only into an empty string.
func codeText(c *varint.Coder, text *string) {
	size := len(*text)
	varint.Numbers(c, &size)
	if size == len(*text) {
		for i := range size {
			letter := (*text)[i]
			varint.Numbers(c, &letter)
		}
		return
	}
	c.Require(0 < size && size <= longestText)
	letters := make([]byte, min(max(size, 0), longestText))
	for i := range letters {
		varint.Numbers(c, &letters[i])
	}
	*text = string(letters)
}

// appendPart appends some bytes after their length.
func appendPart[T string | []byte](data []byte, part T) []byte {
	return append(binary.AppendUvarint(data, uint64(len(part))), part...)
}

// cutPart returns nothing if the part is cut short.
func cutPart(data []byte) (part, rest []byte) {
	size, n := binary.Uvarint(data)
	if n <= 0 || size > uint64(len(data)-n) {
		return nil, nil
	}
	return data[n : n+int(size)], data[n+int(size):]
}
