package loopback

import (
	"os"

	"golang.org/x/sys/windows"
)

// CanPause says that the system can freeze a process.
const CanPause = false

const errRefused, errReset = windows.WSAECONNREFUSED, windows.WSAECONNRESET

func pause(*os.Process, bool) {}

func tempDir() (dir string, remove func() error, err error) {
	dir, err = os.MkdirTemp("", "escrowsim-live-")
	return dir, func() error { return os.RemoveAll(dir) }, err
}
