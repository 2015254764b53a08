// Package ballast puts off the first garbage collections of a program that imports it. A review is over in a fraction of
// a second, and would otherwise spend a fifth of that collecting a heap of a few megabytes.
//
// It imports nothing, so that it is initialised before the libraries whose own start would set off collections.
package ballast

// Bytes are never written, so they take address space and no memory.
var Bytes = make([]byte, 48<<20)
