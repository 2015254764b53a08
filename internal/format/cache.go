package format

import (
	"crypto/sha256"
	"reflect"
	"sync"
)

// Cache remembers what was made of some content, so that base, head and every target share the work.
// The zero Cache is ready, and safe for concurrent use.
type Cache struct{ results sync.Map }

type cacheKey struct {
	content [sha256.Size]byte
	result  reflect.Type
}

// Shared returns compute's result, and calls it once for each type of result.
func Shared[T any](c *Cache, compute func() T) T { return Cached(c, nil, compute) }

// Cached returns compute's result, and calls it once for each content and type of result.
func Cached[T any](c *Cache, content []byte, compute func() T) T {
	key := cacheKey{sha256.Sum256(content), reflect.TypeFor[T]()}
	once, ok := c.results.Load(key)
	if !ok {
		once, _ = c.results.LoadOrStore(key, sync.OnceValue(compute))
	}
	result, _ := once.(func() T)
	return result()
}
