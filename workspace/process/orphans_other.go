//go:build !linux

package process

// AdoptOrphans does nothing here. Windows ends descendants with their job object.
func AdoptOrphans() (end func()) { return func() {} }
