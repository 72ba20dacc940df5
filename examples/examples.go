// Package examples holds the data that the page offers to a newcomer.
package examples

import "embed"

// Files are described in README.md.
//
//go:embed nile.csv lambda.fa fedfunds.csv track.csv
var Files embed.FS
