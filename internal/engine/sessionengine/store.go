package sessionengine

import (
	"context"
	"strconv"
	"strings"
	"time"
)

// ID names a session. With no Session, it stands for what a tenant's sessions share.
type ID struct {
	Tenant  string `json:"tenant,omitempty"`
	Session string `json:"session"`
}

// Key names a record. Its texts may be of any length, and hold any bytes.
type Key struct {
	ID
	Name, Part string
}

// Record is one count, mark, list of trusted words or call that has yet to be reported.
type Record struct {
	Key
	// Value is empty for a record that does not exist.
	Value []byte
	// Changed says that Value and Expires are to be stored.
	Changed bool
	// Expires, if set, is when the record will have ceased to matter.
	Expires time.Time
}

// Update is one atomic step on some records of one tenant.
type Update struct {
	// Records has each key once.
	Records []Record
	// Now is the clock.
	Now func() time.Time
	// Apply reads the records, and reports whether to keep the step. Only then has it
	// changed any, which it may do in place.
	Apply func(ctx context.Context, now time.Time) (keep bool, err error)
	// Pure says that Apply does nothing that a later call of it does not replace. A store may
	// then call it on values that it has yet to confirm, and start over if they were wrong.
	Pure bool
	// AtMostOnce says that leaving the step out is safer than taking it twice. A store that
	// cannot tell whether a try has gone through then does not start over.
	AtMostOnce bool
}

// Updater is the part of a store that deciding needs.
type Updater interface {
	Update(ctx context.Context, u *Update) error
}

// The kinds of record. Stores hold these words, and the layouts of the values, so
// neither may change.
const (
	countRecord      = "count"
	callCountsRecord = "call-counts"
	startedRecord    = "started"
	succeededRecord  = "succeeded"
	wordsRecord      = "words"
	// These two belong to no policy, and are the whole of a name.
	userWordsRecord = "user-words"
	openCallRecord  = "open-call"
)

// recordName is the parts of a [Key]'s Name. A policy's name has no line break.
type recordName struct {
	kind, policy      string
	ofTenant, monitor bool
	name              string
}

func (n recordName) String() string {
	flags := 0
	if n.ofTenant {
		flags |= ofTenantFlag
	}
	if n.monitor {
		flags |= monitorFlag
	}
	return strings.Join([]string{n.kind, strconv.Itoa(flags), n.policy, n.name}, "\n")
}

const (
	ofTenantFlag = 1 << iota
	monitorFlag
)

func parseRecordName(s string) recordName {
	parts := strings.Split(s, "\n")
	if len(parts) != 4 {
		return recordName{kind: s}
	}
	flags, _ := strconv.Atoi(parts[1]) // String wrote it
	return recordName{parts[0], parts[2], flags&ofTenantFlag != 0, flags&monitorFlag != 0, parts[3]}
}
