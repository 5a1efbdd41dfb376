package stamp

import (
	"fmt"
	"os"
	"syscall"
)

// usualParent is in memory, and is the same for a shell and a service. It outlasts a container's restart within its pod.
func usualParent() string { return "/dev/shm" }

// bootID returns "" if it is not known, and no stamp is then fresh.
func bootID() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return string(id)
}

// checkPrivate refuses a folder in which another user could leave a stamp.
func checkPrivate(dir string) error {
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	if !info.IsDir() || info.Mode()&0o022 != 0 || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		return fmt.Errorf("%s is not a folder that only this user can write to", dir)
	}
	return nil
}
