package cond

import (
	"strings"
	"sync"
	"sync/atomic"
)

// Cache remembers, from one process to the next, which conditions compile. It must be safe for
// concurrent use.
type Cache interface {
	Has(source string) bool
	// Keep is told of each condition that compiles, or that the cache has.
	Keep(source string)
}

var processCache atomic.Pointer[Cache]

// UseCache has [Compile] put off each condition that a cache has until it is first evaluated.
// That suits only a process which decides one call, and so it holds for the whole process.
//
// A cache that is wrong earns no access, since such a condition cannot be evaluated.
func UseCache(cache Cache) { processCache.Store(&cache) }

func compileWithCache(source string, cache Cache) (*Condition, error) {
	if cache.Has(source) {
		cache.Keep(source)
		return &Condition{
			deferred:     sync.OnceValues(func() (*Condition, error) { return compile(source) }),
			ReadsSubject: strings.Contains(source, "subject"),
		}, nil
	}
	c, err := compile(source)
	if err == nil {
		cache.Keep(source)
	}
	return c, err
}
