package render

import "runtime/debug"

// release is set by the linker, in `make dist`.
var release string

// Version returns the program's version: a release's tag, or else what Go recorded of the module.
func Version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
