package testenv

import "os/exec"

// CanSeal reports whether this system's own tools can make the namespaces of a sealed
// shadow. Asking them lets a fault of pillion's fail a test, instead of skipping it.
func CanSeal() bool { return exec.Command("unshare", "-Urmnpf", "--mount-proc", "true").Run() == nil }
