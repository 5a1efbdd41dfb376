package loopback

import "os"

// CanPause says that the system can freeze a process.
const CanPause = false

func pause(*os.Process, bool) {}

func tempDir() (dir string, remove func() error, err error) {
	dir, err = os.MkdirTemp("", "escrowsim-live-")
	return dir, func() error { return os.RemoveAll(dir) }, err
}
