package main

import (
	"fmt"
	"io"
	"net"
	"os"
)

// attach tells the parent process the address, and calls stop when standard input closes. The system closes a pipe however
// its writer ends, so the service cannot outlive its parent.
func attach(address net.Addr, stop func()) {
	fmt.Println(address)
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin) // a failure to read is an end too
		stop()
	}()
}
