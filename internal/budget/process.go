package budget

import (
	"errors"
	"math"
	"os"
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
)

// ProcessLimit is the memory that a whole process stays within. As a flag, it is a size such as 512MiB or 2GB.
type ProcessLimit int

func (s *ProcessLimit) UnmarshalText(text []byte) error {
	bytes, err := humanize.ParseBytes(string(text))
	if err != nil || bytes < 64<<20 || bytes > math.MaxInt/2 {
		return errors.New("must be a size of 64MiB or more, such as 512MiB or 4GiB")
	}
	*s = ProcessLimit(bytes)
	return nil
}

// OrAvailable is the size if one was given, and otherwise the container's limit or the machine's memory, whichever is less.
func (s ProcessLimit) OrAvailable() ProcessLimit {
	if s > 0 {
		return s
	}
	limit := uint64(1 << 40) // where neither is known
	for _, provider := range []memlimit.Provider{memlimit.FromCgroup, memlimit.FromSystem} {
		if bytes, err := provider(); err == nil {
			limit = min(limit, bytes)
		}
	}
	return ProcessLimit(limit)
}

// ForRequests leaves room for garbage, and for the program, its connections and its buffer pools.
func (s ProcessLimit) ForRequests() int { return int(max(s/100*85-80<<20, s/8)) }

// TuneCollector lets garbage reach 32 MiB plus half of the live heap, within a soft limit, unless the environment says
// otherwise. By default a small heap is collected after every large request, which empties the pools of workspaces,
// and a large one may double. The ballast must be kept alive; it is never touched, so it takes no memory.
func TuneCollector(memory ProcessLimit) (ballast []byte) {
	const outsideHeap = 24 << 20 // chiefly the program's text
	if os.Getenv("GOMEMLIMIT") != "" {
		return nil
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50)
		ballast = make([]byte, 64<<20)
	}
	debug.SetMemoryLimit(int64(max(memory/100*90-outsideHeap, memory/2)) + int64(len(ballast)))
	return ballast
}
