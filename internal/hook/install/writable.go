package install

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/bylaw/bylaw/internal/hook"
)

// CheckWritable says why a file could not be created or added to. It changes nothing.
func CheckWritable(path string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return checkAccess(filepath.Dir(path))
	case err != nil:
		return err
	case info.IsDir():
		return fmt.Errorf("%s is a folder", path)
	}
	return checkAccess(path)
}

// checkFolder says why the folder in which a change replaces or removes its file cannot be written.
func (c Change) checkFolder() error {
	file := c.Path
	if target, err := filepath.EvalSymlinks(file); err == nil {
		file = target
	}
	folder := filepath.Dir(file)
	for !hook.Exists(folder) && folder != filepath.Dir(folder) {
		folder = filepath.Dir(folder)
	}
	if err := checkAccess(folder); err != nil {
		return fmt.Errorf("cannot write %s: %w", c.Path, err)
	}
	return nil
}
