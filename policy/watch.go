package policy

import (
	"context"
	"crypto/sha256"
	"fmt"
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
	// Left out, errors go to [slog.Default].
	OnReload func(*Set, error)
	// Settle is how long files must stay the same before they are taken. Unset, it is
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
	files, seen := w.look()
	if err := w.load(files, true); err != nil {
		return nil, err
	}
	go w.run(ctx, seen)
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

// look reads the files, and returns a digest of all that it found or failed to.
func (w *watcher) look() (*loader, digest) {
	l := &loader{rereads: true}
	l.addAll(w.sources)
	all := sha256.New()
	for _, in := range l.inputs {
		_, _ = fmt.Fprintf(all, "%q %d\n", in.file, len(in.data))
		all.Write(in.data)
	}
	all.Write([]byte(l.unread.Error()))
	return l, digest(all.Sum(nil))
}

func (w *watcher) run(ctx context.Context, tried digest) {
	last, since := tried, time.Now()
	for pause, confirmed := w.options.Settle/4, false; ; {
		select {
		case <-ctx.Done():
			return
		case <-w.options.Confirm:
			confirmed = true
		case <-time.After(pause):
		}
		began := time.Now()
		files, seen := w.look()
		// However many files there are, looking takes at most a twentieth of a core.
		if pause = max(w.options.Settle/4, 20*time.Since(began)); seen != last {
			last, since, pause = seen, time.Now(), w.options.Settle/4
		} else if (seen != tried || confirmed) && began.Sub(since) >= w.options.Settle {
			err := w.load(files, confirmed)
			tried, confirmed = seen, false
			w.options.OnReload(w.live.Set(), err)
		}
	}
}

// load applies to the live set what has changed in the sources since the last good load.
func (w *watcher) load(l *loader, confirmed bool) error {
	l.checkInputs()
	found, content := map[identity]*Entry{}, map[string]digest{}
	for _, o := range l.added {
		found[o.identity()] = o.Entry
	}
	for _, in := range l.inputs {
		content[in.file] = sha256.Sum256(in.data)
	}
	var gone []identity
	for id := range w.loaded {
		if found[id] == nil {
			gone = append(gone, id)
		}
	}
	if !confirmed {
		w.reportVanished(l, gone, content)
	}
	err := w.live.Update(func(current *Set) (*Set, error) {
		f := finder{Set: current}
		l.added = slices.DeleteFunc(l.added, func(o opened) bool {
			before := w.loaded[o.identity()]
			if before == nil || before.digest != o.digest {
				return false
			}
			// One that only moved is taken again, so that decisions name its new line.
			held, _ := f.find(o.identity())
			return held == nil || held.digest != o.digest || held.at == o.Entry.at && held.tree.Equal(o.tree)
		})
		return l.change(current, gone, true)
	})
	if err == nil {
		w.loaded, w.content = found, content
	}
	return err
}

// reportVanished refuses to drop the limits of a file that has gone, and not just moved.
func (w *watcher) reportVanished(l *loader, gone []identity, content map[string]digest) {
	present, vanished := map[digest]bool{}, map[string]bool{}
	for file, sum := range content {
		// A twin that was there before may be another tenant's.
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
