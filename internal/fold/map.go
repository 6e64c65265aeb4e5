package fold

import "iter"

// Map finds values by a key in any ASCII case. Unlike a Go map it takes a
// ready hash, so one hash serves every table that a decision looks in. The
// zero value is empty.
type Map[V any] struct {
	// A slot holds an entry's number plus one in the bits below len(slots), and
	// its hash above them: a miss rarely touches an entry.
	slots   []uint32
	entries []entry[V]
}

type entry[V any] struct {
	key   string
	value V
}

// Len returns the number of keys.
func (m *Map[V]) Len() int { return len(m.entries) }

// Get returns the value of a key, or nil.
func (m *Map[V]) Get(key string) *V { return m.Find(Hash(key), key) }

// Find is Get for a key whose [Hash] is known.
func (m *Map[V]) Find(hash uint32, key string) *V {
	if len(m.slots) == 0 {
		return nil
	}
	mask := uint32(len(m.slots) - 1)
	for i := hash; ; i++ {
		slot := m.slots[i&mask]
		if slot == 0 {
			return nil
		}
		if (slot^hash)&^mask == 0 {
			if e := &m.entries[slot&mask-1]; e.key == key || Equal(e.key, key) {
				return &e.value
			}
		}
	}
}

// Put returns the value of a key, adding a zero one if there is none. The
// pointer is good until the next Put or Trim.
func (m *Map[V]) Put(key string) *V {
	hash := Hash(key)
	if value := m.Find(hash, key); value != nil {
		return value
	}
	// At most a quarter full, most lookups end at their first slot.
	if len(m.entries) >= len(m.slots)/4 {
		m.slots = make([]uint32, max(8, 2*len(m.slots)))
		for i := range m.entries {
			m.link(Hash(m.entries[i].key), i)
		}
	}
	m.link(hash, len(m.entries))
	m.entries = append(m.entries, entry[V]{key: key})
	return &m.entries[len(m.entries)-1].value
}

func (m *Map[V]) link(hash uint32, number int) {
	mask := uint32(len(m.slots) - 1)
	i := hash
	for m.slots[i&mask] != 0 {
		i++
	}
	m.slots[i&mask] = hash&^mask | uint32(number+1)
}

// Trim frees the room kept for further keys.
func (m *Map[V]) Trim() {
	m.entries = append(make([]entry[V], 0, len(m.entries)), m.entries...)
}

// All yields the keys and values in the order they were added.
func (m *Map[V]) All() iter.Seq2[string, *V] {
	return func(yield func(string, *V) bool) {
		for i := range m.entries {
			if !yield(m.entries[i].key, &m.entries[i].value) {
				return
			}
		}
	}
}
