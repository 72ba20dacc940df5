package main

import (
	"os"
	"runtime/debug"
)

// tuneCollector lets garbage reach 32 MiB plus half of the live heap, unless the environment says otherwise.
// By default a small heap is collected after every large request, which empties the pools of workspaces,
// and a large one may double. The ballast must be kept alive; it is never touched, so it takes no memory.
func tuneCollector() (ballast []byte) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return nil
	}
	debug.SetGCPercent(50)
	return make([]byte, 64<<20)
}
