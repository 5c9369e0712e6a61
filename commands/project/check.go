package project

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"pillion/engines/agent/policy"
	"pillion/engines/proc"
	"pillion/engines/shell"
	"pillion/workspace"
	"pillion/workspace/proposal"
	"pillion/workspace/shadow"
)

// checkOutput is how much of the end of a check's output a proposal keeps, in bytes.
const checkOutput = 6000

// checkNetworkRule is the standing approval that does for one project what check-network does for all.
const checkNetworkRule = "run the check with the network"

// RunCheck runs the check command on a draft. It returns nil if none is set, and
// an error only if the job was cancelled: a check that cannot run says so itself.
func (e *Env) RunCheck(ctx context.Context, d *workspace.Draft) (*proposal.Check, error) {
	c := checker{Env: e, command: strings.TrimSpace(e.Config.Check)}
	if c.command == "" {
		return nil, nil
	}
	c.network = e.Config.CheckNetwork || e.networkOnce || e.Approvals().Has(checkNetworkRule)
	check, err := c.verdict(ctx, d)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, policy.ErrCancelled):
		return nil, err
	case err != nil:
		return &proposal.Check{Command: c.command, Outcome: proposal.NotRun, Output: err.Error(), Started: time.Now()}, nil
	}
	return check, nil
}

// checker is one call of RunCheck. An error from its methods says why the check was not run.
type checker struct {
	*Env
	command string
	network bool
}

func (c *checker) verdict(ctx context.Context, d *workspace.Draft) (*proposal.Check, error) {
	if c.Config.CheckFromProject() {
		if err := c.Trust(ctx, c.command); errors.Is(err, ErrUntrusted) {
			return nil, fmt.Errorf("%w; trust it from a terminal or an editor, or set it yourself with PILLION_CHECK", ErrUntrusted)
		} else if err != nil {
			return nil, err
		}
	}
	c.Progress("Checking: " + c.command)
	started := time.Now()
	o, err := c.runWithInstalls(ctx, d)
	if err != nil {
		return nil, err
	}
	check := c.describe(o)
	check.Started = started
	if check.Outcome != proposal.Failed {
		return check, nil
	}
	check.Before = c.before(ctx)

	// If it passed before, it is the edit that wants the network, and nobody has approved that.
	mayNeedNetwork := o.Offline && o.MissedNetwork() && !o.MissedDaemon() && check.Before != proposal.Passed
	if !mayNeedNetwork {
		return check, nil
	}
	c.network, err = c.askForNetwork(ctx)
	if err != nil {
		return nil, err
	}
	if c.network {
		return c.verdict(ctx, d)
	}
	check.Output += "\n[the check has no network and no server of yours; if it needs one, set check-network: true]"
	return check, nil
}

// runWithInstalls runs the check against the packages that the job's shell has installed.
func (c *checker) runWithInstalls(ctx context.Context, d *workspace.Draft) (shell.Result, error) {
	options, err := c.Shell.Lend(ctx, d, c.options())
	if errors.Is(err, shell.ErrEditedPackages) {
		return shell.Result{}, fmt.Errorf("%s%w; remove those packages and install them again", notInstalled, err)
	}
	if err != nil {
		return shell.Result{}, err
	}
	if why := c.Shell.Uninstalled(d, c.command); why != "" {
		return shell.Result{}, errors.New(notInstalled + why)
	}
	return c.run(ctx, d, options)
}

func (c *checker) options() shadow.Options {
	return shadow.Options{Purpose: "check", Env: shell.Unattended(), Network: c.network, Readable: policy.Readable(c.Approvals().Rules())}
}

// notInstalled starts the output of a check that would have met other packages than the draft asks for.
const notInstalled = "packages must be installed first: "

// NeedsInstall reports whether a check was not run for want of an install.
func NeedsInstall(check *proposal.Check) bool {
	return check.Outcome == proposal.NotRun && strings.HasPrefix(check.Output, notInstalled)
}

func (c *checker) run(ctx context.Context, d *workspace.Draft, options shadow.Options) (shell.Result, error) {
	view, err := c.NewShadow().Open(ctx, options)
	if err != nil {
		return shell.Result{}, err
	}
	defer view.Close()
	if doubt := view.Doubt(); doubt != "" {
		return shell.Result{}, errors.New("the edits might not be what is tested: " + doubt)
	}
	if !view.Sealed() {
		if err := c.trustUnsealed(ctx); err != nil {
			return shell.Result{}, err
		}
	}
	limits := shell.Limits{Timeout: c.Config.CheckTimeout, MaxOutput: 4 * checkOutput}
	o, err := shell.Run(ctx, view, d, shadow.Command{Script: c.command, Strict: true}, limits)
	if o.Redacted {
		d.RefuseStandIns()
	}
	return o, err
}

// trustUnsealed asks before the check runs a model's code with nothing to hold it.
func (c *checker) trustUnsealed(ctx context.Context) error {
	if c.CodeApproved || c.Config.ReviewMode == policy.Never {
		return nil
	}
	err := c.trust(ctx, "Let this check run the model's code, which no seal holds here", c.command)
	if errors.Is(err, ErrUntrusted) {
		return errors.New("this system has no sealed shadow, so the check needs your trust to run a model's code; " +
			"give it from a terminal or an editor, or run `pillion proposal check`")
	}
	return err
}

func (c *checker) describe(o shell.Result) *proposal.Check {
	check := &proposal.Check{
		Command: c.command, Outcome: outcomeOf(o), ExitCode: o.ExitCode, Hidden: o.Hidden,
		Seconds: float64(o.Duration.Milliseconds()) / 1000,
		Output:  strings.TrimRight(proc.Tail(strings.ToValidUTF8(o.Output, "\uFFFD"), checkOutput), "\n"),
	}
	if missed := o.Missed(""); len(missed) > 0 && !o.Succeeded() {
		check.Output += "\n[withheld as secret, unless listed under allow-secrets: " + shell.List(missed, ", ") + "]"
	}
	if o.MissedDaemon() {
		check.Output += "\n[a sealed check cannot use Docker, which would see your real files; set shadow: mirror to run it unsealed]"
	}
	return check
}

func outcomeOf(o shell.Result) proposal.Outcome {
	switch {
	case o.Succeeded():
		return proposal.Passed
	case o.TimedOut:
		return proposal.TimedOut
	}
	return proposal.Failed
}

// before returns the check's outcome without the draft, or "" if that is not known.
// It is remembered until a file changes, but not for long, since ignored files and tools may change too.
func (c *checker) before(ctx context.Context) proposal.Outcome {
	const remembered = 10 * time.Minute
	version, err := c.NewShadow().Version(ctx)
	if err != nil {
		return ""
	}
	file := filepath.Join(c.ShadowsDir(), "before", fmt.Sprintf("%x", sha256.Sum256([]byte(c.Root))))
	key := fmt.Sprintf("%x ", sha256.Sum256(fmt.Appendf(nil, "%q %t %s %q", c.command, c.network, version, c.Config.AllowSecrets)))
	if info, err := os.Stat(file); err == nil && time.Since(info.ModTime()) < remembered {
		data, _ := os.ReadFile(file)
		if outcome, same := strings.CutPrefix(string(data), key); same {
			return proposal.Outcome(outcome)
		}
	}

	c.Progress("Checking without the edits: " + c.command)
	o, err := c.run(ctx, c.Workspace.NewDraft(), c.options())
	if err != nil {
		return ""
	}
	_ = os.MkdirAll(filepath.Dir(file), 0o700)
	_ = os.WriteFile(file, []byte(key+string(outcomeOf(o))), 0o600) // without it, the next failure only takes longer
	return outcomeOf(o)
}

// askForNetwork asks once in a job, in every review mode, since the answer lets a model's code reach other hosts.
func (c *checker) askForNetwork(ctx context.Context) (granted bool, err error) {
	if c.networkRefused {
		return false, nil
	}
	answer, err := c.Ask(ctx, policy.Question{
		Title:  "The check fails without the edits too, and may need the network or a local server. Run it with them",
		Detail: c.command, Always: "every check in this project",
	})
	switch {
	case err != nil || answer == policy.Deny:
		c.networkRefused = true
		return false, nil
	case answer == policy.Cancel:
		return false, policy.ErrCancelled
	case answer == policy.AllowAlways:
		c.Approvals().Add(checkNetworkRule)
	}
	c.networkOnce = true
	return true, nil
}
