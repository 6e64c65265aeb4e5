// Package fold compares, hashes and looks up text without regard to ASCII
// case, eight bytes at a time and without making a lower-case copy.
package fold

import (
	"math/bits"
	"math/rand/v2"
	"strings"
)

const (
	ones  = 0x0101010101010101
	highs = 0x80 * ones
)

// The seeds differ in each process, so that no file can be written to collide.
var seedA, seedB = rand.Uint64(), rand.Uint64()

// word loads s[i:i+8]. The compiler turns this into one instruction.
func word(s string, i int) uint64 {
	s = s[i : i+8]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

func half(s string) uint64 {
	_ = s[3]
	return uint64(uint32(s[0]) | uint32(s[1])<<8 | uint32(s[2])<<16 | uint32(s[3])<<24)
}

// short fills a word with the bytes of a text of 1 to 7, repeating some.
func short(s string) uint64 {
	n := len(s)
	if n >= 4 {
		return half(s) | half(s[n-4:])<<32
	}
	three := uint64(s[0]) | uint64(s[n/2])<<8 | uint64(s[n-1])<<16
	return three | three<<24 | three<<48
}

// lower puts the ASCII letters of a word into lower case.
func lower(w uint64) uint64 {
	low := w &^ highs
	upper := (low + (0x80-'A')*ones) &^ (low + (0x7f-'Z')*ones) &^ w & highs
	return w | upper>>2
}

func mix(a, b uint64) uint64 {
	hi, lo := bits.Mul64(a, b)
	return hi ^ lo
}

// Hash gives the same value for texts that [Equal] finds equal.
func Hash(s string) uint32 {
	n := len(s)
	h := seedB + uint64(n)*0x9e3779b97f4a7c15
	var a, b uint64
	switch {
	case n > 16:
		for i := 0; i+16 < n; i += 16 {
			h = mix(lower(word(s, i))^seedA, lower(word(s, i+8))^h)
		}
		a, b = word(s, n-16), word(s, n-8)
	case n >= 8:
		a, b = word(s, 0), word(s, n-8)
	case n > 0:
		a = short(s)
	}
	h = mix(lower(a)^seedA, lower(b)^h)
	return uint32(h ^ h>>32)
}

// Equal reports whether two texts differ in ASCII case at most.
func Equal(a, b string) bool {
	n := len(a)
	if n != len(b) {
		return false
	}
	if n < 8 {
		return n == 0 || lower(short(a)) == lower(short(b))
	}
	for i := 0; i+8 < n; i += 8 {
		if lower(word(a, i)) != lower(word(b, i)) {
			return false
		}
	}
	return lower(word(a, n-8)) == lower(word(b, n-8))
}

// Lower returns s with its ASCII letters in lower case.
func Lower(s string) string {
	if !strings.ContainsFunc(s, func(r rune) bool { return 'A' <= r && r <= 'Z' }) {
		return s
	}
	out := []byte(s)
	for i, c := range out {
		if 'A' <= c && c <= 'Z' {
			out[i] = c | 0x20
		}
	}
	return string(out)
}

// Plain reports whether s is all printable ASCII and does not hold the byte without.
func Plain(s string, without byte) bool {
	n, pattern := len(s), uint64(without)*ones
	if n < 8 {
		return n == 0 || odd(short(s), pattern)&highs == 0
	}
	found := odd(word(s, n-8), pattern)
	for i := 0; i+8 < n; i += 8 {
		found |= odd(word(s, i), pattern)
	}
	return found&highs == 0
}

// odd sets a byte's high bit if any is below ' ', above '~' or the pattern's.
func odd(w, pattern uint64) uint64 {
	return w | (w + ones) | (w - ' '*ones) | ((w ^ pattern) - ones)
}
