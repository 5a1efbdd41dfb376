// Package scenarios holds the examples, so that an installed escrowsim has them.
package scenarios

import "embed"

// Files holds each example as NAME.yaml. The first sentence of its opening
// comment describes it in escrowsim init --list. Its data files are NAME-*.csv.
//
//go:embed *.yaml *.csv
var Files embed.FS
