//go:build !unix

package journal

import "os"

// isTaken takes no lock here, where one would keep readers out.
func isTaken(*os.File) bool { return false }

// isDeleted is never so here, where a file that is open cannot be.
func isDeleted(*os.File) bool { return false }
