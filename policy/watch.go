package policy

import (
	"context"
	"crypto/sha256"
	"log/slog"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/bylaw/bylaw/policy/verdict"
)

// WatchOptions are the settings of [Watch]. The zero value is good.
type WatchOptions struct {
	// OnReload is told of each reload. After an error, the set is the last good one.
	// A file that keeps changing is such an error too. Left out, errors go to [slog.Default].
	OnReload func(*Set, error)
	// Settle is how long a file must stay the same before it is taken. Unset, it is
	// half a second.
	Settle time.Duration
	// Confirm, on each signal, loads the files as they are, even if some have gone.
	Confirm <-chan os.Signal
}

// Watch loads some sources, and loads them again whenever their files have changed,
// until the context ends. A file that is broken, empty or gone keeps the last good
// set. A document that was put or removed stays so until its own file changes it.
//
// It compares the files' content, so it sees every way of changing them: editors
// that rename, links that are swapped, and network file systems.
func Watch(ctx context.Context, options WatchOptions, sources ...Source) (*Live, error) {
	if options.Settle <= 0 {
		options.Settle = 500 * time.Millisecond
	}
	if options.OnReload == nil {
		options.OnReload = logFailure
	}
	w := &watcher{options: options, sources: slices.Clone(sources)}
	found := w.readSources()
	files := newWatchedFiles(found)
	if err := w.load(found, true); err != nil {
		return nil, err
	}
	go w.run(ctx, files)
	return &w.live, nil
}

func logFailure(_ *Set, err error) {
	if err != nil {
		slog.Error("the policies were not reloaded, and the last good set stays", "error", err)
	}
}

type watcher struct {
	live    Live
	options WatchOptions
	sources []Source
	// loaded is what the sources held at the last good load.
	loaded  map[identity]*Entry
	content map[string]digest // by file
}

func (w *watcher) readSources() *loader {
	l := &loader{rereads: true}
	l.addAll(w.sources)
	return l
}

// maxUnsettled is how many times Settle a file may keep changing before it is reported.
const maxUnsettled = 20

func (w *watcher) run(ctx context.Context, files watchedFiles) {
	settle := w.options.Settle
	// These are when a settled change and a confirmation are to be taken at the latest, or
	// zero for none. Until then they wait for files that are changing, so that a rule which
	// moves from one file to another is in force throughout.
	var changeDue, confirmationDue time.Time
	for pause := settle / 4; ; {
		select {
		case <-ctx.Done():
			return
		case <-w.options.Confirm:
			if confirmationDue.IsZero() {
				confirmationDue = time.Now().Add(2 * settle)
			}
		case <-time.After(pause):
		}
		began := time.Now()
		found := w.readSources()
		seen := files.update(found, began, settle)
		// However many files there are, reading them takes at most a twentieth of a core.
		pause = max(settle/4, 20*time.Since(began))
		if seen.began {
			pause = min(pause, settle)
		}
		if seen.settled && changeDue.IsZero() {
			changeDue = began.Add(settle)
		}
		isDue := func(due time.Time) bool { return !due.IsZero() && (!seen.changing || !began.Before(due)) }
		confirmed := isDue(confirmationDue)
		if confirmed || isDue(changeDue) && confirmationDue.IsZero() {
			changeDue, confirmationDue = time.Time{}, time.Time{}
			files.holdBack(found)
			err := w.load(found, confirmed)
			w.options.OnReload(w.live.Set(), err)
		}
		if problems := files.restless(maxUnsettled * settle); problems != nil {
			w.options.OnReload(w.live.Set(), problems)
		}
	}
}

// load applies to the live set what has changed in the sources since the last good load.
func (w *watcher) load(l *loader, confirmed bool) error {
	l.checkInputs()
	found := map[identity]*Entry{}
	content := map[string]digest{}
	for _, o := range l.added {
		found[o.identity()] = o.Entry
	}
	for _, in := range l.inputs {
		content[in.file] = sha256.Sum256(in.data)
	}
	var gone []identity
	for id, e := range w.loaded {
		if found[id] == nil {
			gone = append(gone, id)
			l.removed = append(l.removed, removal{id, e.confinements})
		}
	}
	if !confirmed {
		w.reportVanished(l, gone, content)
	}
	err := w.live.Update(func(current *Set) (*Set, error) {
		f := finder{Set: current}
		l.added = slices.DeleteFunc(l.added, func(o opened) bool {
			before := w.loaded[o.identity()]
			if before == nil || before.digest() != o.digest() {
				return false
			}
			// One that only moved is taken again, so that decisions name its new line.
			held, _ := f.find(o.identity())
			if o.isTenantsOwn() {
				held = current.uploads.Get(o.confinements.tenant()).documents().find(o.identity())
			}
			return held == nil || held.digest() != o.digest() || held.at == o.Entry.at && held.tree.Equal(o.tree)
		})
		return l.change(current)
	})
	if err == nil {
		w.loaded, w.content = found, content
	}
	return err
}

// reportVanished reports each file that was deleted and not just moved, since its rules
// must not be dropped without confirmation.
func (w *watcher) reportVanished(l *loader, gone []identity, content map[string]digest) {
	present, vanished := map[digest]bool{}, map[string]bool{}
	for file, sum := range content {
		// A file with the same content that was there before is no move: it may be another tenant's.
		present[sum] = present[sum] || w.content[file] != sum
	}
	for _, id := range gone {
		file := w.loaded[id].at.File
		if id.kind != KindTest && l.fileOrder[file] == 0 && !present[w.content[file]] {
			vanished[file] = true
		}
	}
	for _, file := range slices.Sorted(maps.Keys(vanished)) {
		l.unread.Add(verdict.Place{Position: verdict.Position{File: file}},
			"the file has gone; put it back or, to drop its documents, confirm the reload (SIGHUP to the bylaw command) or restart")
	}
}
