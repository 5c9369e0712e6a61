//go:build !linux

package proc

// AdoptOrphans does nothing here. Windows ends descendants with their job object.
func AdoptOrphans() (end func()) { return func() {} }
