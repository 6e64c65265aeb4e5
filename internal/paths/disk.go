package paths

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// OnDisk returns the file that a resolved path leads to by this machine's links. One
// inside the root or the home is spelt from that folder, as patterns are.
func (f Folders) OnDisk(file string) (string, error) {
	target, err := follow(file)
	if err != nil || target == file {
		return target, err
	}
	for _, folder := range [...]string{f.Root, f.Home} {
		if folder == "" {
			continue
		}
		if actual, err := follow(folder); err == nil && strings.HasPrefix(target+"/", actual+"/") {
			return path.Join(folder, target[len(actual):]), nil
		}
	}
	return target, nil
}

// maxLinks is as on Linux.
const maxLinks = 40

// follow also takes a file that does not exist yet, and a link to one, as writing does.
func follow(file string) (string, error) {
	done, rest := "/", file
	for links := 0; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		target, err := os.Readlink(path.Join(done, name))
		if errors.Is(err, fs.ErrNotExist) {
			return path.Join(done, name, rest), nil
		} else if err != nil {
			done = path.Join(done, name)
			continue
		}
		if links++; links > maxLinks {
			return "", errors.New("a path passes through too many links")
		}
		if rest = filepath.ToSlash(target) + "/" + rest; path.IsAbs(rest) {
			done = "/"
		}
	}
	return done, nil
}
