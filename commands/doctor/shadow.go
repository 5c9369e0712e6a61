package doctor

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"strings"
	"time"

	"pillion/commands/config"
	"pillion/commands/project"
	"pillion/engines/shell"
	"pillion/workspace/shadow"
)

const shadowSection = "Shadow"

func examineShadow(e *project.Env) []Finding {
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	mechanism := Finding{Section: shadowSection, Name: "mechanism", Ready: true, Enabled: true}
	session, err := e.NewShadow().Open(ctx, shadow.Options{Purpose: "check", Env: shell.Unattended()})
	if err != nil {
		mechanism.Ready, mechanism.Broken, mechanism.Detail = false, true, err.Error()
		mechanism.Fix = "set shadow to auto, and see that " + e.Dirs.Cache + " is writable"
		return []Finding{mechanism, examineCheck(e)}
	}
	defer session.Close()

	seal := Finding{Section: shadowSection, Name: "seal", Ready: session.Sealed(), Enabled: true}
	guard := Finding{Section: shadowSection, Name: "guard", Ready: true, Enabled: true}
	if session.Sealed() {
		mechanism.Detail = "overlay, mounted at the repository's own path"
		seal.Detail = "commands have no network, no process of yours and only toolchains of your home folder, so they run unasked"
		guard.Detail = "all that is outside the shadow is absent, read-only or a copy"
		return []Finding{mechanism, seal, guard, examineCheck(e)}
	}

	_, why := session.Mechanism()
	mechanism.Detail = "mirror in " + e.Dirs.Cache
	if why != nil {
		mechanism.Detail += fmt.Sprintf(" (%v)", why)
	}
	seal.Detail = "none, so commands need approval, and a check of a model's code needs trust"
	seal.Fix = howToSeal(e.Config.Shadow, runtime.GOOS, kernelSetting)
	guard.Detail = e.NewShadow().Guard() + " denies writes outside the shadow, temporary folders and caches"
	if e.NewShadow().Guard() == "" {
		guard.Ready, guard.Detail = false, "this system cannot deny a command writes outside the shadow, and questions say so"
	}
	return []Finding{mechanism, seal, guard, examineCheck(e)}
}

// kernelSetting returns a value under /proc/sys, or "" if the kernel has none.
func kernelSetting(name string) string {
	data, _ := os.ReadFile("/proc/sys/" + name)
	return strings.TrimSpace(string(data))
}

// howToSeal says what would give this system a sealed shadow.
func howToSeal(setting, system string, kernel func(name string) string) string {
	switch {
	case system == "windows":
		return "only Linux has a seal; run pillion in WSL 2 for one"
	case system != "linux":
		return "only Linux has a seal"
	case setting == string(shadow.Mirror):
		return "set shadow to auto"
	case kernel("kernel/apparmor_restrict_unprivileged_userns") == "1":
		program, _ := os.Executable()
		profile := fmt.Sprintf("abi <abi/4.0>, profile pillion %q flags=(unconfined) { userns, }", program)
		return "AppArmor denies pillion user namespaces; allow them with: echo " + shell.Spell([]string{profile}) +
			" | sudo tee /etc/apparmor.d/pillion && sudo apparmor_parser -r /etc/apparmor.d/pillion"
	case kernel("kernel/unprivileged_userns_clone") == "0":
		return "turn user namespaces on with: sudo sysctl kernel.unprivileged_userns_clone=1"
	case kernel("user/max_user_namespaces") == "0":
		return "turn user namespaces on with: sudo sysctl user.max_user_namespaces=15000"
	}
	return "it takes Linux 5.12 or later with user namespaces, which most containers deny; " +
		"no mount inside the repository; and a cache folder on ext4, XFS or Btrfs"
}

func examineCheck(e *project.Env) Finding {
	check := Finding{Section: shadowSection, Name: "check", Enabled: true, Detail: e.Config.Check}
	switch {
	case check.Detail == "":
		check.Detail = "none: proposals are shown untested"
		if suggestion := project.SuggestCheck(e.Workspace.Root()); suggestion != "" {
			check.Fix = fmt.Sprintf("put `check: %s` in %s", suggestion, config.ProjectFile)
		}
	case e.Config.CheckFromProject():
		check.Source, check.Ready = config.ProjectFile, e.Trusts(strings.TrimSpace(check.Detail))
		if !check.Ready {
			check.Fix = "you are asked to trust it before it first runs"
		}
	default:
		check.Ready = true
	}
	return check
}
