//go:build !amd64

package kernel

func vectorImplementations() []implementation { return nil }
