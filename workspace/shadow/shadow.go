// Package shadow runs commands in a throwaway view of a workspace that holds
// the unsaved buffers and a draft, and adds what they change there to the draft.
// The user's files stay as they are.
//
// The view is an overlay mount where Linux allows one, and otherwise a mirror
// in the cache. Either way a command starts through a helper, which is this
// same executable under another name: see helper.go.
package shadow

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"

	"pillion/workspace"
)

// Mechanism is a way to make the view.
type Mechanism string

// The mechanisms.
const (
	Auto    Mechanism = "auto" // the best that works; the same as empty
	Overlay Mechanism = "overlay"
	Mirror  Mechanism = "mirror"
)

// Shadow makes views of one workspace. It is safe for concurrent use: each
// command gets a view of its own.
type Shadow struct {
	ws    *workspace.Workspace
	cache string
	only  Mechanism
	// guarded says that the system can deny a command writes outside its view.
	guarded bool
	survey  surveyor

	mu      sync.Mutex
	refusal error // why overlays fail here, once one has
}

// New returns a Shadow that keeps its views under the folder cache.
func New(ws *workspace.Workspace, cache string, only Mechanism) *Shadow {
	if resolved, err := ws.Resolve(cache); err == nil {
		cache = resolved
	}
	return &Shadow{ws: ws, cache: cache, only: only, guarded: canConfine(), survey: surveyor{ws: ws, secrets: true}}
}

// Guard names what keeps commands from writing outside their view. It is empty
// on a system that has nothing for that.
func (s *Shadow) Guard() string {
	if s.guarded {
		return guardName
	}
	return ""
}

// Command is something to run in a view.
type Command struct {
	// Script is text for the shell. Without it, Argv is run as it is.
	Script string
	Argv   []string
	// Strict makes Script fail with any of its lines or any part of a pipeline.
	Strict bool
	Dir    string // relative to the root
	Env    []string

	Stdin  io.Reader
	Output io.Writer // both streams, with the view's paths spelled as the workspace's
	// Terminal says that Stdin and Output are one, which the command then gets itself.
	Terminal bool

	// ForModel marks a command that a model wrote or whose output it reads.
	// Secret files are absent from its view, and their contents from Output.
	// Other commands may also write to their own settings in the home folder.
	ForModel bool
	// Scrub, if set, rewrites any output but a terminal's, whole lines at a time.
	Scrub func(string) string
	// Unasked marks a command that was taken for a read, and so approved by nobody.
	Unasked bool
	// Searched lists the folders that such a command reads through. It may
	// re-encode what it finds, so all that file tools withhold is absent from
	// them, and so are the settings of version control, unless it runs Git.
	Searched []string
	Git      bool
	// Harvest adds what the command changes to the draft.
	Harvest bool
	// MayExpose lets a mirror link to the real .git and dependency folders even
	// without a Guard. Otherwise it then copies them.
	MayExpose bool
}

// Report says what became of a command's work. Paths are relative to the root,
// and a folder's ends with a slash.
type Report struct {
	Mechanism Mechanism
	// Why says why a mirror stood in for an overlay.
	Why error
	// Changed lists the files that were added to the draft.
	Changed []string
	// Discarded lists changes that no proposal is meant to hold: to ignored
	// files, secret ones and version control's own.
	Discarded []string
	// Lost has an error for each other change that could not be kept.
	Lost []error
	// Aside, if set, is a folder that holds the command's version of those files.
	Aside string
	// Hidden lists the secret files that were absent.
	Hidden []string
}

// A view is the workspace as one command sees it.
type view interface {
	// root returns where the command finds the workspace.
	root() string
	// scratch returns a private folder outside root.
	scratch() string
	// private returns where the command may build in place of a shared folder.
	private(shared string) string
	// prepare adds what the helper must do for this view.
	prepare(*plan, *exec.Cmd)
	// touched returns the paths that the command may have changed, each with the
	// file that now holds it, or with "" if it is gone. It does not look inside a
	// folder for which skip holds.
	touched(skip func(rel, dir string) bool) (map[string]string, error)
	close()
}

// layer is what a view has otherwise than the disk. An entry that does not
// exist is absent from the view.
type layer map[string]workspace.Content

// setupError reports that a command never started, because its view failed.
type setupError struct{ error }

// Run prepares c in a view that holds d, and has run carry it out: run starts
// the command and returns once it has ended with all its descendants. If run
// fails, nothing is harvested. It is called again if the view turns out not to
// work, before c itself has started.
func (s *Shadow) Run(ctx context.Context, d *workspace.Draft, c Command, run func(*exec.Cmd) error) (Report, error) {
	if c.Script == "" && len(c.Argv) == 0 {
		return Report{}, errors.New("the command is empty")
	}
	j := &job{Shadow: s, Command: c, draft: d, run: run, layer: layer{}, originals: newOriginals(s.ws)}
	if done, err := j.tryOverlay(ctx); done {
		return j.report, err
	}
	m, err := openMirror(ctx, j)
	if err != nil {
		return j.report, fmt.Errorf("mirroring the workspace: %w", err)
	}
	err = j.in(ctx, Mirror, m)
	return j.report, err
}

// Probe says which mechanism a command would get. It tries an overlay with run,
// but copies nothing for a mirror.
func (s *Shadow) Probe(ctx context.Context, run func(*exec.Cmd) error) (Report, error) {
	j := &job{Shadow: s, Command: Command{Script: ":"}, draft: s.ws.NewDraft(), run: run, layer: layer{}}
	done, err := j.tryOverlay(ctx)
	if !done {
		j.report.Mechanism, err = Mirror, os.MkdirAll(s.cache, 0o700)
	}
	return j.report, err
}

// job is one call of Run.
type job struct {
	*Shadow
	Command
	draft     *workspace.Draft
	run       func(*exec.Cmd) error
	layer     layer
	found     findings
	originals *originals
	redactor  *redactor // for a command that is ForModel
	report    Report
}

// tryOverlay reports false if the command has yet to run, in a mirror.
func (j *job) tryOverlay(ctx context.Context) (done bool, err error) {
	if err := j.gather(ctx); err != nil || j.only == Mirror {
		return err != nil, err
	}
	err = j.inOverlay(ctx)
	if failed, ok := errors.AsType[setupError](err); ok && j.only != Overlay {
		j.report.Why = failed.error
		return false, nil
	}
	return true, err
}

// gather works out the layer.
func (j *job) gather(ctx context.Context) error {
	files, err := j.draft.Overlay()
	if err != nil {
		return err
	}
	for _, f := range files {
		j.layer[f.Path] = f.Content
	}
	if j.ForModel {
		if j.found, err = j.survey.run(ctx); err != nil {
			return err
		}
		j.report.Hidden = j.found.secrets
		for _, f := range files {
			if j.ws.SecretName(f.Path) && !slices.Contains(j.report.Hidden, f.Path) {
				j.report.Hidden = append(j.report.Hidden, f.Path)
			}
		}
		j.redactor = newRedactor(j.ws, j.report.Hidden, j.Scrub)
		buried, err := j.buried(ctx)
		if err != nil {
			return err
		}
		for _, rel := range slices.Concat(j.report.Hidden, buried) {
			j.layer[rel] = workspace.Content{}
		}
	}
	return nil
}

func (j *job) inOverlay(ctx context.Context) error {
	j.mu.Lock()
	refusal := j.refusal
	j.mu.Unlock()
	if refusal != nil {
		return refusal
	}
	if overlays && os.Geteuid() != 0 { // root's overlay can copy anybody's files
		owners, err := j.surveyOwners(ctx)
		if err != nil {
			return err
		}
		if owners.foreign != "" {
			return setupError{fmt.Errorf("an overlay could not change %s: it or its folder has another owner or group", owners.foreign)}
		}
		j.found.repositories = owners.repositories
	}
	o, err := openOverlay(j)
	if err != nil {
		err = setupError{err}
	} else {
		err = j.in(ctx, Overlay, o)
	}
	if _, refused := errors.AsType[setupError](err); refused {
		j.mu.Lock()
		j.refusal = err
		j.mu.Unlock()
	}
	return err
}

// in runs the command in v, and closes v.
func (j *job) in(ctx context.Context, m Mechanism, v view) error {
	defer v.close()
	j.report.Mechanism = m
	cmd, flush, err := j.command(v)
	if err != nil {
		return err
	}
	stop := func() {}
	if j.Harvest {
		stop = j.originals.collect(ctx)
	}
	err = j.run(cmd)
	stop()
	flush()
	if why, _ := os.ReadFile(failureFile(v)); len(why) > 0 {
		return setupError{errors.New(string(why))}
	}
	if err != nil && cmd.Process == nil && ctx.Err() == nil {
		return setupError{fmt.Errorf("starting in the %s: %w", m, err)}
	}
	if err != nil || !j.Harvest {
		return err
	}
	return j.harvest(v)
}

// failureFile is where the helper explains why it did not start the command.
func failureFile(v view) string { return filepath.Join(v.scratch(), "failure") }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
