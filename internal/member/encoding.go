package member

import (
	"encoding/binary"

	"github.com/escrowsim/escrowsim/internal/protocol/varint"
)

// encode and decode are for what is seldom coded. The rest uses the round's coder, which allocates nothing.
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

func codeText(c *varint.Coder, text *string) { varint.Text(c, text, longestText) }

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
