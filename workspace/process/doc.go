// Package process starts a command as a group with its descendants, so that they
// can be ended together, and end by themselves when pillion dies.
package process
