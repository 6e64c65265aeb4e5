package hook

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// maxCacheSize has room for half a million conditions.
const maxCacheSize = 16 << 20

// digest stands for one condition and the program that compiled it.
type digest = [sha256.Size]byte

// ConditionCache is a file that lists which conditions of some policies compile. A broken policy
// must block every call, so without it each hook would compile them all, though few calls need
// any. It holds only digests, and losing it costs only time.
type ConditionCache struct {
	path string
	// build tells this program from other releases, which may accept other conditions.
	build string
	// stored is what the file has. It is read only for policies that have a condition.
	stored func() map[digest]bool

	mu sync.Mutex
	// current is the file's next content, and isStale is set if that has something new.
	current []byte
	isStale bool
}

// NewConditionCache returns the cache, in a folder, of a program and the policies at some paths.
func NewConditionCache(folder string, program os.FileInfo, policies []string) *ConditionCache {
	name := sha256.Sum256(fmt.Appendf(nil, "%q %q", program.Name(), policies))
	c := &ConditionCache{
		path:  filepath.Join(folder, fmt.Sprintf("conditions-%x", name[:16])),
		build: fmt.Sprintln(program.Size(), program.ModTime().UnixNano()),
	}
	c.stored = sync.OnceValue(c.read)
	return c
}

// read takes a file that cannot be read for an empty one.
func (c *ConditionCache) read() map[digest]bool {
	info, err := os.Lstat(c.path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxCacheSize {
		return nil
	}
	data, err := os.ReadFile(c.path)
	if err != nil || len(data)%sha256.Size != 0 {
		return nil
	}
	stored := make(map[digest]bool, len(data)/sha256.Size)
	for one := range slices.Chunk(data, sha256.Size) {
		stored[digest(one)] = true
	}
	return stored
}

func (c *ConditionCache) digestOf(source string) digest {
	return sha256.Sum256([]byte(c.build + source))
}

// Has reports whether the file lists a condition.
func (c *ConditionCache) Has(source string) bool { return c.stored()[c.digestOf(source)] }

// Keep notes a condition that the policies have, and that compiles.
func (c *ConditionCache) Keep(source string) {
	kept := c.digestOf(source)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.current = append(c.current, kept[:]...)
	c.isStale = c.isStale || !c.stored()[kept]
}

// Save writes the conditions that were kept, if any of them is new.
func (c *ConditionCache) Save() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.isStale {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(c.path), 0o700); err != nil {
		return err
	}
	// The file is made anew, since a link in its place could lead to an agent's settings.
	if err := os.Remove(c.path); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	file, err := os.OpenFile(c.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(c.current)
	return errors.Join(err, file.Close())
}
