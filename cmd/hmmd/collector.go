package main

import (
	"os"
	"runtime/debug"
)

// ballast counts as live heap but is never touched, so it takes no memory.
var ballast []byte

// tuneCollector lets garbage reach 32 MiB plus half of the live heap, unless the environment says otherwise.
// By default a small heap is collected after every large request, which empties the pools of workspaces,
// and a large one may double.
func tuneCollector() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		ballast = make([]byte, 64<<20)
		debug.SetGCPercent(50)
	}
}
