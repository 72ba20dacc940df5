package main

import (
	"cmp"
	"runtime/debug"
)

// release is for builds that have neither a module version nor a repository: -ldflags "-X main.release=v1.2.3".
var release string

func version() string {
	var recorded string
	if build, ok := debug.ReadBuildInfo(); ok {
		recorded = build.Main.Version
	}
	return cmp.Or(release, recorded, "(devel)")
}
