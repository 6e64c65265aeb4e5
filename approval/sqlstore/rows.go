package sqlstore

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/bylaw/bylaw/session"
)

// A count in a window grows to tens of kilobytes, yet a call only drops a little from its
// front and adds a little to its end. So a long value that expires is kept in two rows. The
// base holds an earlier value, and is seldom written. The record's own row holds an edit,
// which says how the value differs from the base.
const (
	// editMark ends the last_write of a row that holds an edit, and the record_key of a base.
	editMark = "+"
	// isBase is the condition, in SQL, that a row is a base.
	isBase = `record_key LIKE '%` + editMark + `'`

	// shortValue is the most that is written whole, and the most that an edit adds.
	// PostgreSQL moves a row of twice that size out of line, which is slow.
	shortValue = 1024

	// An edit is a format byte, the start and the length of the part of the base that is kept,
	// and what follows that part. It keeps whole words, so the edit of a count has an odd
	// length. A process from before edits then takes it for damage, and denies.
	editFormat = 1
	editHead   = 1 + 4 + 4
	wordSize   = 8
)

var errDamagedEdit = errors.New("a stored record is damaged")

// rowKey is the table's key.
type rowKey struct{ session, record string }

func (k rowKey) compare(other rowKey) int {
	return cmp.Or(strings.Compare(k.session, other.session), strings.Compare(k.record, other.record))
}

func (k rowKey) ofBase() rowKey { return rowKey{k.session, k.record + editMark} }

// storedRow is what the database holds for a record. The zero value stands for no record.
type storedRow struct {
	// lastWrite is new with each write, and so tells whether the rest is still so.
	lastWrite string
	value     []byte
	// base is nil unless the row holds an edit.
	base []byte
	// contended is set if another process had written the row when this one last locked it.
	contended bool
}

func (s *storedRow) exists() bool { return s.lastWrite != "" }

func holdsEdit(lastWrite string) bool { return strings.HasSuffix(lastWrite, editMark) }

// row is one record of a step.
type row struct {
	*session.Record
	key    rowKey
	stored storedRow
	// next is what stored will be once the step's write has been committed.
	next storedRow
}

func (r *row) isDeleted() bool { return r.Changed && len(r.Value) == 0 }

// rowWrite is one row of a statement that writes.
type rowWrite struct {
	key rowKey
	// names is needed only if the row may not exist yet.
	names   *session.Key
	expires time.Time
	// previousWrite is the last_write that this store knows the row to have.
	previousWrite, lastWrite string
	value                    []byte
}

// keepsValue reports whether only the time of use is written, of a row that has a value.
func (w rowWrite) keepsValue() bool { return w.names == nil && w.lastWrite == w.previousWrite }

// appendWrites appends what stores a record that is not deleted, and sets its next state.
// A record that has not changed keeps its last_write, and then only its time of use is written.
func (r *row) appendWrites(writes []rowWrite, writeID string) []rowWrite {
	own := rowWrite{key: r.key, previousWrite: r.stored.lastWrite, lastWrite: r.stored.lastWrite}
	if !r.stored.exists() {
		own.names = &r.Key
	}
	r.next = r.stored
	if !r.Changed {
		return append(writes, own)
	}
	own.expires = r.Expires
	r.next.value = r.Value
	if len(r.Value) <= shortValue || r.Expires.IsZero() {
		r.next.lastWrite, r.next.base = writeID, nil
		own.lastWrite, own.value = writeID, r.Value
		return append(writes, own)
	}
	r.next.lastWrite = writeID + editMark
	own.lastWrite, own.value = r.next.lastWrite, editOf(r.stored.base, r.Value)
	if own.value != nil {
		return append(writes, own)
	}
	r.next.base = bytes.Clone(r.Value)
	own.value = editOf(r.next.base, r.Value)
	return append(writes, own, rowWrite{key: r.key.ofBase(), names: &r.Key, lastWrite: writeID, value: r.next.base})
}

// editOf returns the edit that makes a long value of a base, or nil if it would not be short.
func editOf(base, value []byte) []byte {
	start := bytes.Index(base, value[:2*wordSize])
	if start < 0 {
		return nil
	}
	from := base[start:]
	// The two must agree up to here, and one comparison shows that quickly.
	kept := (len(value) - shortValue + wordSize - 1) / wordSize * wordSize
	if !bytes.HasPrefix(from, value[:kept]) {
		return nil
	}
	for kept+wordSize <= len(value) && bytes.HasPrefix(from[kept:], value[kept:kept+wordSize]) {
		kept += wordSize
	}
	edit := make([]byte, 0, editHead+len(value)-kept)
	edit = append(edit, editFormat)
	edit = binary.LittleEndian.AppendUint32(edit, uint32(start))
	edit = binary.LittleEndian.AppendUint32(edit, uint32(kept))
	return append(edit, value[kept:]...)
}

// applyEdit returns a value that shares no memory with its base.
func applyEdit(base, edit []byte) ([]byte, error) {
	if len(edit) < editHead || edit[0] != editFormat {
		return nil, errDamagedEdit
	}
	start := uint64(binary.LittleEndian.Uint32(edit[1:]))
	end := start + uint64(binary.LittleEndian.Uint32(edit[5:]))
	if end > uint64(len(base)) {
		return nil, errDamagedEdit
	}
	return slices.Concat(base[start:end], edit[editHead:]), nil
}
