package sessionengine

import (
	"context"
	"encoding/binary"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/bylaw/bylaw/internal/engine/toolengine"
)

// setMark keeps the first call that sets a mark: its time in microseconds, and its tool.
func setMark(r *Record, tool string, now time.Time) {
	if len(r.Value) == 0 {
		r.Value, r.Changed = append(binary.LittleEndian.AppendUint64(nil, uint64(now.UnixMicro())), tool...), true
	}
}

func readMark(value []byte) (tool string, at time.Time) {
	if len(value) < 8 {
		return "", time.Time{}
	}
	return string(value[8:]), time.UnixMicro(int64(binary.LittleEndian.Uint64(value))).UTC()
}

// openCall is what a call's success will do. The record of a call id holds how many calls
// under it are yet to be reported, and then this as JSON, if it does anything and the call
// has had the id to itself.
type openCall struct {
	Tool string `json:"tool"`
	// Marks and Trusts name the records to set, and those to add the result's words to.
	Marks  []string `json:"marks,omitempty"`
	Trusts []string `json:"trusts,omitempty"`
	// Arguments is the words that are not trusted, since the tool may echo them.
	Arguments []byte `json:"arguments,omitempty"`
}

func (c *openCall) matters() bool { return c.Marks != nil || c.Trusts != nil }

func (c *openCall) noteArguments(id ID, call *toolengine.Call) {
	arguments := string(argumentsOf(call))
	words := newWordList(id, maxCallWords)
	words.addEchoes(arguments)
	if words.incomplete || arguments == unreadableArguments {
		c.Trusts = nil
		return
	}
	c.Arguments = wordSet(nil).with(words.digests)
}

// open notes one more call in the record of its id.
func (c *openCall) open(r *Record, tool string) {
	others, _ := binary.Uvarint(r.Value)
	r.Value, r.Changed = binary.AppendUvarint(nil, others+1), true
	if others == 0 && c.matters() {
		c.Tool = tool
		written, _ := json.Marshal(c) // its names have been checked to be UTF-8
		r.Value = append(r.Value, written...)
	}
}

// Done reports how a call ended that was let through under an id. If it succeeded, and no
// other open call has shared the id, that sets its marks and may trust its result.
func Done(ctx context.Context, store Updater, now func() time.Time, id ID, callID string, succeeded bool, result string) error {
	// Taken twice, the step would pass for the report of the next call under that id.
	u := &Update{Records: []Record{{Key: Key{id, openCallRecord, callID}}}, Now: now, Pure: true, AtMostOnce: true}
	var words *wordList
	// Only the call's record says which others it needs. If it names any, the step is taken again with them.
	var missing []string
	var call openCall
	u.Apply = func(_ context.Context, now time.Time) (keep bool, _ error) {
		missing = nil
		own := &u.Records[0]
		open, size := binary.Uvarint(own.Value)
		if size <= 0 {
			return false, nil
		}
		call = openCall{}
		if succeeded && size < len(own.Value) && json.Unmarshal(own.Value[size:], &call) != nil {
			return false, errDamaged
		}
		find := func(name string) int {
			return slices.IndexFunc(u.Records, func(r Record) bool { return r.Name == name })
		}
		missing = slices.DeleteFunc(slices.Concat(call.Marks, call.Trusts), func(name string) bool { return find(name) >= 0 })
		if len(missing) > 0 {
			return false, nil
		}
		for _, name := range call.Marks {
			setMark(&u.Records[find(name)], call.Tool, now)
		}
		for _, name := range call.Trusts {
			addWords(&u.Records[find(name)], words.digests)
		}
		own.Value, own.Changed = nil, true
		if open > 1 {
			own.Value = binary.AppendUvarint(nil, open-1)
		}
		return true, nil
	}
	for {
		if err := store.Update(ctx, u); err != nil {
			return StoreFailed(err)
		}
		if len(missing) == 0 {
			return nil
		}
		for _, name := range missing {
			u.Records = append(u.Records, Record{Key: Key{ID: id, Name: name}})
			// The result is read between the steps, so that no record is held meanwhile.
			if words == nil && parseRecordName(name).kind == wordsRecord {
				words = newWordList(id, maxWords)
				words.echoes = call.Arguments
				words.addText(result)
			}
		}
	}
}

// Trust adds the user's own words to a session's trusted text.
func Trust(ctx context.Context, store Updater, now func() time.Time, id ID, text string) error {
	words := newWordList(id, maxWords)
	words.addText(text)
	u := &Update{Records: []Record{{Key: Key{ID: id, Name: userWordsRecord}}}, Now: now, Pure: true}
	u.Apply = func(context.Context, time.Time) (keep bool, _ error) {
		addWords(&u.Records[0], words.digests)
		return true, nil
	}
	if err := store.Update(ctx, u); err != nil {
		return StoreFailed(err)
	}
	return nil
}

func addWords(r *Record, words []digest) {
	if more := wordSet(r.Value).with(words); len(more) > len(r.Value) {
		r.Value, r.Changed = more, true
	}
}
