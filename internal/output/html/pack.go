package html

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
)

// capacity is what a page may hold of moments.
type capacity struct {
	// packed keeps the file under 5 MB, once base64 has added a third. plain and
	// count keep it quick to open.
	packed, plain, count int
}

var pageCapacity = capacity{packed: 2_800_000, plain: 11_000_000, count: 60_000}

// pack is a JSON array, compressed as it grows.
type pack struct {
	capacity     capacity
	count, plain int
	packed       bytes.Buffer
	zip          *gzip.Writer
}

func newPack(c capacity) *pack {
	p := &pack{capacity: c}
	p.zip = gzip.NewWriter(&p.packed)
	p.write([]byte("["))
	return p
}

func (p *pack) add(value any) {
	p.count++
	if p.count > 1 {
		p.write([]byte(","))
	}
	data, _ := json.Marshal(value) // the page's own types always encode
	p.write(data)
}

func (p *pack) write(data []byte) {
	p.plain += len(data)
	_, _ = p.zip.Write(data) // writes to memory do not fail
}

func (p *pack) isFull() bool {
	return p.packed.Len() >= p.capacity.packed || p.plain >= p.capacity.plain || p.count >= p.capacity.count
}

// finish ends the array, and returns it in letters that HTML need not escape.
func (p *pack) finish() string {
	p.write([]byte("]"))
	_ = p.zip.Close()
	return base64.RawURLEncoding.EncodeToString(p.packed.Bytes())
}
