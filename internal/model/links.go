package model

// Links holds a target's references, resolved.
type Links struct{}
