package worker

// ballast is never written, so it takes address space and no memory.
var ballast []byte

// RaiseMinimumHeap puts off the first collections. A review is over in a fraction of a second,
// and would otherwise spend a fifth of it collecting a heap of a few megabytes.
func RaiseMinimumHeap() {
	if ballast == nil {
		ballast = make([]byte, 24<<20)
	}
}
