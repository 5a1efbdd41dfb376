//go:build !unix

package server

import "math"

func fileLimit() int { return math.MaxInt32 }
