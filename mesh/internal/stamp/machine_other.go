//go:build !linux

package stamp

import "os"

func usualParent() string { return os.TempDir() }

// bootID is not known here, so a stamp can show that a folder is old, but not that it is current.
func bootID() string { return "" }

// checkPrivate trusts the folder, as macOS and Windows give each user a temporary one of their own.
func checkPrivate(string) error { return nil }
