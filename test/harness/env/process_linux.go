package env

import "syscall"

// childAttributes gives a child its own process group, so that Ctrl-C reaches
// only the parent, which then stops its children in order.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
