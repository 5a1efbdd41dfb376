// Package causal tells which events knew of which, and keeps writes that did
// not know of each other apart.
//
// A [VectorClock] summarises a causal past, a [Stamped] pairs a value with
// one, and an [MvReg] is a register that holds every write that no other write
// has seen.
//
// Clocks and registers are immutable values whose zero value is empty and
// ready for use. An operation returns its result and leaves the receiver
// alone, so they can be copied, kept and shared between goroutines freely. An
// operation that fails returns its receiver, so x, err = x.Op() loses nothing.
// UnmarshalText alone assigns to its receiver, and only when it succeeds.
//
// An id is any non-empty string. It must name one sequential writer that
// remembers its own past: a process that may have forgotten takes a new id.
//
// Both text forms are frozen and canonical: equal states give equal bytes, and
// parsing accepts no other spelling. Each is one line of ASCII:
//
//	a:2,b:1                     two events of a, and one of b
//	mvr1{a:1=Europa;b:1=Titan}  a fork
//
//	register = "mvr1{" [ branch { ";" branch } ] "}" .
//	branch   = clock "=" { byte } .
//	clock    = [ entry { "," entry } ] .
//	entry    = byte { byte } ":" count .
//	count    = "1"…"9" { "0"…"9" } .
//	byte     = plain | "%" hex hex .
//	plain    = "A"…"Z" | "a"…"z" | "0"…"9" | "#" | "+" | "-" | "." | "/" | "@" | "_" | "~" .
//	hex      = "0"…"9" | "A"…"F" .
//
// The parser also requires that:
//
//   - no plain byte is escaped, and a count is below 2^64;
//   - a clock's ids ascend strictly, compared as bytes before escaping;
//   - branches ascend strictly, by their clocks entry by entry (id, then count as
//     a number), and then by the bytes of the value's text before escaping;
//   - no branch is before another, and there are at most 1,024;
//   - a value is spelled as its type writes it: a string as its bytes, an integer
//     in decimal with no plus sign or leading zero, and a bool as true or false.
//
// The text does not record a value's type, so prefer int64 to int if 32-bit
// machines read it. A clock has no terminator and neither form has a checksum, so
// damage can go unnoticed. Another register format would take a new header, such
// as mvr2. The forms claim no compatibility with any other implementation.
package causal
