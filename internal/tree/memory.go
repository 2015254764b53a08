package tree

import (
	"crypto/sha256"
)

type memory map[string][]byte

func (m memory) read(e entry) ([]byte, error) { return m[e.path], nil }

func (memory) prefetch([]entry) {}

// Memory returns a tree of the given files. With none, it is the base of a first commit.
func Memory(files map[string][]byte) *Tree {
	entries := make([]entry, 0, len(files))
	for name, data := range files {
		sum := sha256.Sum256(data)
		entries = append(entries, entry{path: name, id: string(sum[:])})
	}
	return newTree(entries, memory(files))
}
