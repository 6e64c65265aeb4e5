// Package sessiontest checks a [session.Store].
package sessiontest

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bylaw/bylaw/session"
)

// Run tests a kind of store. The function must return an empty one each time.
func Run(t *testing.T, newStore func(*testing.T) session.Store) {
	for _, test := range []struct {
		name string
		run  func(checker)
	}{
		{"a step is kept or dropped whole", keptOrDropped},
		{"any key and value is kept apart", oddKeys},
		{"a step may have many records", manyRecords},
		{"parallel steps take turns", parallelSteps},
		{"sessions are listed and ended", listedAndEnded},
		{"only what is old is purged", purged},
		{"deleting a record is a use", usedByDeleting},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(checker{t, newStore(t), new(atomic.Int64)}) })
	}
}

type checker struct {
	*testing.T
	store session.Store
	// steps counts them, so that some are pure and some are not.
	steps *atomic.Int64
}

var (
	start = time.Date(2030, time.January, 1, 0, 0, 0, 1000, time.UTC)
	s1    = session.ID{Tenant: "acme", Session: "s1"}
	// shared is what the sessions of s1's tenant share.
	shared = session.ID{Tenant: "acme"}
)

func (c checker) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c checker) equal(what string, got, want any) {
	c.Helper()
	if !reflect.DeepEqual(got, want) {
		c.Errorf("%s: got %.300v, want %.300v", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

func (c checker) step(at time.Time, keys []session.Key, apply func([]session.Record) (bool, error)) error {
	u := &session.Update{Now: func() time.Time { return at }, Pure: c.steps.Add(1)%3 != 0}
	for _, key := range keys {
		// A store must not trust what an earlier try has left here.
		u.Records = append(u.Records, session.Record{Key: key, Value: []byte("stale"), Changed: true})
	}
	u.Apply = func(_ context.Context, now time.Time) (bool, error) {
		c.equal("the step's time", now, at)
		return apply(u.Records)
	}
	return c.store.Update(c.Context(), u)
}

func (c checker) put(at time.Time, r session.Record) {
	c.Helper()
	c.must(c.step(at, []session.Key{r.Key}, func(records []session.Record) (bool, error) {
		records[0].Value, records[0].Expires, records[0].Changed = r.Value, r.Expires, true
		return true, nil
	}))
}

func (c checker) get(keys ...session.Key) (values []string) {
	c.Helper()
	c.must(c.step(start, keys, func(records []session.Record) (bool, error) {
		values = nil
		for _, r := range records {
			values = append(values, string(r.Value))
		}
		return false, nil
	}))
	return values
}

func (c checker) read(id session.ID) []session.Record {
	c.Helper()
	records, err := c.store.Read(c.Context(), id)
	c.must(err)
	return records
}

func (c checker) list(f session.Filter) []session.Summary {
	c.Helper()
	list, err := c.store.List(c.Context(), f)
	c.must(err)
	return list
}

func keptOrDropped(c checker) {
	keys := []session.Key{{ID: s1, Name: "a"}, {ID: shared, Name: "b"}, {ID: s1, Name: "only read"}}
	c.equal("new records", c.get(keys...), []string{"", "", ""})
	c.equal("sessions after a dropped step", len(c.list(session.Filter{})), 0)
	failure := errors.New("no")
	err := c.step(start, keys, func([]session.Record) (bool, error) { return false, failure })
	c.equal("Apply's error is returned", errors.Is(err, failure), true)

	c.must(c.step(start, keys, func(records []session.Record) (bool, error) {
		records[0].Value, records[0].Changed = []byte("1"), true
		records[1].Value, records[1].Changed = []byte("2"), true
		return true, nil
	}))
	c.equal("kept records", c.get(keys...), []string{"1", "2", ""})
	c.equal("a session's records", c.read(s1), []session.Record{{Key: keys[0], Value: []byte("1")}})
	c.read(s1)[0].Value[0] = 'x'
	c.equal("a record whose copy was changed", c.get(keys[0]), []string{"1"})

	c.put(start, session.Record{Key: keys[0]})
	c.equal("a deleted record", c.get(keys...), []string{"", "2", ""})
	c.equal("records after deleting", len(c.read(s1)), 0)
}

func oddKeys(c checker) {
	var keys []session.Key
	for _, odd := range []string{"", "a", "A", "a ", "a\x00b", "\xff", "\xfe", `"'; --`, strings.Repeat("long", 5000)} {
		keys = append(keys,
			session.Key{ID: session.ID{Tenant: odd, Session: "s"}, Name: "n"}, session.Key{ID: session.ID{Tenant: "t", Session: odd}, Name: "n"},
			session.Key{ID: s1, Name: odd, Part: "p"}, session.Key{ID: s1, Name: "n", Part: odd})
	}
	keys = append(keys, session.Key{ID: session.ID{Session: "as"}, Name: "n"}, session.Key{ID: s1, Name: "ap"})
	valueOf := func(i int) string { return fmt.Sprint("\x00\xff", i) }
	for i, key := range keys {
		c.put(start, session.Record{Key: key, Value: []byte(valueOf(i))})
	}
	for i, key := range keys {
		c.equal("a value", c.get(key), []string{valueOf(i)})
		c.equal("its key is read back", slices.ContainsFunc(c.read(key.ID), func(r session.Record) bool { return r.Key == key }), true)
	}
	large := strings.Repeat("0123456789\x00", 100_000)
	c.put(start, session.Record{Key: keys[0], Value: []byte(large)})
	c.equal("a large value", c.get(keys[0]), []string{large})
}

func manyRecords(c checker) {
	var keys []session.Key
	var parts []string
	for i := range 500 {
		parts = append(parts, fmt.Sprint(i))
		keys = append(keys, session.Key{ID: s1, Name: "n", Part: parts[i]})
	}
	c.must(c.step(start, keys, func(records []session.Record) (bool, error) {
		for i := range records {
			records[i].Value, records[i].Changed = []byte(records[i].Part), true
		}
		return true, nil
	}))
	c.equal("the values", c.get(keys...), parts)
}

func parallelSteps(c checker) {
	const workers, steps = 8, 15
	keys := []session.Key{{ID: s1, Name: "a"}, {ID: shared, Name: "b"}}
	var group sync.WaitGroup
	for worker := range workers {
		group.Go(func() {
			// A store that locks in the order given would deadlock.
			own := []session.Key{keys[worker%2], keys[1-worker%2]}
			for range steps {
				var lengths [2]int
				err := c.step(start, own, func(records []session.Record) (bool, error) {
					lengths = [2]int{len(records[0].Value), len(records[1].Value)}
					for i := range records {
						records[i].Value, records[i].Changed = append(records[i].Value, '+'), true
					}
					return true, nil
				})
				c.equal("the step's error", err, nil)
				c.equal("both records have had the same steps", lengths[0], lengths[1])
			}
		})
	}
	group.Wait()
	all := strings.Repeat("+", workers*steps)
	c.equal("the records", c.get(keys...), []string{all, all})
}

func listedAndEnded(c checker) {
	s2, other := session.ID{Tenant: "acme", Session: "s2"}, session.ID{Tenant: "globex", Session: "s1"}
	for i, id := range []session.ID{s1, s2, other, shared} {
		c.put(start.Add(time.Duration(i)*time.Hour), session.Record{Key: session.Key{ID: id, Name: "n"}, Value: []byte("1")})
	}
	// A step that changes nothing is a use too.
	c.must(c.step(start.Add(5*time.Hour), []session.Key{{ID: s1, Name: "absent"}}, func([]session.Record) (bool, error) { return true, nil }))
	all := []session.Summary{{ID: s1, UsedAt: start.Add(5 * time.Hour)}, {ID: other, UsedAt: start.Add(2 * time.Hour)}, {ID: s2, UsedAt: start.Add(time.Hour)}}
	c.equal("all sessions", c.list(session.Filter{}), all)
	c.equal("the first two", c.list(session.Filter{Limit: 2}), all[:2])
	c.equal("a tenant's", c.list(session.Filter{Tenant: "globex"}), all[1:2])

	for _, want := range []bool{true, false} {
		known, err := c.store.End(c.Context(), s1)
		c.must(err)
		c.equal("the ended session was known", known, want)
	}
	c.equal("the other sessions", c.list(session.Filter{}), all[1:])
	c.equal("an ended session's record", c.get(session.Key{ID: s1, Name: "n"}), []string{""})
	_, err := c.store.End(c.Context(), shared)
	c.equal("ending no session is refused", errors.Is(err, session.ErrNoSession), true)
	c.equal("the shared records", len(c.read(shared)), 1)
}

func purged(c checker) {
	cutoff, value := start.Add(time.Hour), []byte("1")
	for i := range 3 {
		c.put(start, session.Record{Key: session.Key{ID: session.ID{Session: fmt.Sprint(i)}, Name: "n"}, Value: value})
	}
	keys := []session.Key{{ID: s1, Name: "old"}, {ID: s1, Name: "new"}, {ID: shared, Name: "endless"}, {ID: shared, Name: "live"}, {ID: shared, Name: "over"}}
	c.put(start, session.Record{Key: keys[0], Value: value})
	c.put(cutoff, session.Record{Key: keys[1], Value: value})
	c.put(start, session.Record{Key: keys[2], Value: value})
	c.put(start, session.Record{Key: keys[3], Value: value, Expires: cutoff})
	c.put(start, session.Record{Key: keys[4], Value: value, Expires: start.Add(time.Minute)})
	count, err := c.store.Purge(c.Context(), cutoff)
	c.must(err)
	c.equal("sessions purged", count, 3)
	c.equal("sessions left", c.list(session.Filter{}), []session.Summary{{ID: s1, UsedAt: cutoff}})
	c.equal("records left", c.get(keys...), []string{"1", "1", "1", "1", ""})
}

// A call's record is deleted when the call is reported, and may be all that a busy session writes.
func usedByDeleting(c checker) {
	mark, call := session.Key{ID: s1, Name: "mark"}, session.Key{ID: s1, Name: "call"}
	c.put(start, session.Record{Key: mark, Value: []byte("1")})
	// Three rounds have both kinds of step do the deleting.
	for round := range 3 {
		calledAt := start.Add(time.Duration(1+round) * time.Hour)
		reportedAt := calledAt.Add(time.Minute)
		c.put(calledAt, session.Record{Key: call, Value: []byte("1")})
		c.put(reportedAt, session.Record{Key: call})
		c.equal("the sessions", c.list(session.Filter{}), []session.Summary{{ID: s1, UsedAt: reportedAt}})
		count, err := c.store.Purge(c.Context(), reportedAt)
		c.must(err)
		c.equal("sessions purged", count, 0)
		c.equal("the session's records", c.read(s1), []session.Record{{Key: mark, Value: []byte("1")}})
	}
}
