//go:build !unix

package journal

import "os"

// isTaken takes no lock here, where one would keep readers out.
func isTaken(*os.File) bool { return false }
