package install

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/bylaw/bylaw/internal/hook"
)

// maxSettingsSize is far above any real file of settings.
const maxSettingsSize = 16 << 20

// Change is the new content of one file. All changes are worked out before any is made, so
// that a file which is refused leaves every file as it was.
type Change struct {
	Path string
	// old and content are nil for a file that is not there.
	old, content []byte
}

func plan(path string, edit func(old []byte) ([]byte, error)) (Change, error) {
	old, err := readSettings(path)
	if err != nil {
		return Change{}, err
	}
	content, err := edit(bytes.Clone(old))
	if err != nil {
		return Change{}, fmt.Errorf("%s: %w", path, err)
	}
	change := Change{Path: path, old: old, content: content}
	if !change.IsNeeded() {
		return change, nil
	}
	return change, change.checkFolder()
}

// readSettings returns nil for a file that is not there.
func readSettings(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && hook.Exists(path):
		return nil, fmt.Errorf("%s is a link that leads nowhere; mend it or remove it", path)
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a plain file", path)
	case info.Size() > maxSettingsSize:
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", path, maxSettingsSize>>20)
	}
	return os.ReadFile(path)
}

// IsNeeded reports whether the file would differ.
func (c Change) IsNeeded() bool { return !bytes.Equal(c.old, c.content) }

// Apply replaces the file in one step, so that an agent never reads half of it. A link stays a
// link, and the file keeps its mode and its owner.
func (c Change) Apply() error {
	if !c.IsNeeded() {
		return nil
	}
	now, err := readSettings(c.Path)
	if err != nil {
		return err
	}
	if !bytes.Equal(now, c.old) {
		return fmt.Errorf("%s has changed since it was read, or is the file of another agent too; run this again", c.Path)
	}
	if c.old == nil {
		if err := os.MkdirAll(filepath.Dir(c.Path), 0o755); err != nil {
			return err
		}
		return replace(c.Path, c.content, nil)
	}
	if link, err := os.Lstat(c.Path); err == nil && link.Mode().IsRegular() && c.content == nil {
		return os.Remove(c.Path)
	}
	target, err := filepath.EvalSymlinks(c.Path)
	if err != nil {
		return err
	}
	info, err := os.Stat(target)
	if err != nil {
		return err
	}
	content := c.content
	if content == nil {
		// What a link leads to is not bylaw's to delete. This is empty both as JSON and as JavaScript.
		content = []byte("{}\n")
	}
	return replace(target, content, info)
}

// replace gives the new file the mode and the owner of the old one, if there is one.
func replace(path string, content []byte, old fs.FileInfo) error {
	temporary, err := os.CreateTemp(filepath.Dir(path), ".bylaw-*")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	defer os.Remove(temporary.Name()) //nolint:errcheck // it is gone once it has been renamed
	mode := fs.FileMode(0o644)
	if old != nil {
		mode = old.Mode().Perm()
		keepOwner(temporary, old)
	}
	_, err = temporary.Write(content)
	if err := errors.Join(err, temporary.Chmod(mode), temporary.Sync(), temporary.Close()); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return os.Rename(temporary.Name(), path)
}
