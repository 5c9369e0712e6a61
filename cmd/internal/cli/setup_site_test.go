//go:build unix

package cli

import "testing"

// It stops before a key is given, so that nothing is sent.
func TestWizardAsksWhichSiteAKeyIsFrom(t *testing.T) {
	u := newShellUser(t)
	u.configure("default-api: kimi\n")
	s := u.screen("pillion setup", 100)
	s.Await(`> Kimi`)
	s.Press("Enter")
	s.Await(`International[\s\S]*> Mainland China`)
	s.Press("Up", "Enter")
	s.Await(`Keys are at platform.moonshot.ai`)
	s.Press("Enter")
	s.Await(`sent only to https://api.moonshot.ai/v1`)
}
