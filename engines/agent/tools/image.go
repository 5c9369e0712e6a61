package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"pillion/engines/agent/policy"
	"pillion/engines/browser"
	"pillion/engines/httpx"
	"pillion/engines/llm"
	"pillion/workspace"
)

// Eyes carry out the calls of see_image that have been let through.
type Eyes interface {
	// IsAttached reports whether the user attached a picture of that name from
	// outside the workspace.
	IsAttached(name string) bool
	// Listens reports whether something answers on the port of a loopback URL in the
	// shadow, and whether that loopback is the shadow's own.
	Listens(ctx context.Context, address *url.URL) (listens, sealed bool)
	// Look returns what the model can take in: the picture, or a report on it.
	Look(context.Context, Look) (Result, error)
}

// Look is one call of see_image.
type Look struct {
	Target    Target
	Reference *Target // nil if there is none
	Question  string
	Width     int  // of a page; zero means the default
	Network   bool // a page of the draft's may reach other hosts
}

// Target is a picture or a page.
type Target struct {
	Kind TargetKind
	// Name is the path, URL or attachment's name.
	Name string
	// Route is the query or fragment with which to open a FileTarget that is a page.
	Route string
	// Draft holds a FileTarget. For a file outside the workspace it is not the turn's.
	Draft *workspace.Draft
}

// TargetKind says where a Target is.
type TargetKind int

// The kinds of target.
const (
	FileTarget     TargetKind = iota
	AttachedTarget            // in the user's request
	ShadowTarget              // at a server in the shadow
	WebTarget                 // at any other URL
)

const imageSchema = `{"type":"object","properties":{"path":{"type":"string"},"question":{"type":"string"},` +
	`"width":{"type":"integer"},"reference":{"type":"string"},"network":{"type":"boolean"}},"required":["path"]}`

// Image returns see_image. It reaches what fs_read_file reaches, the servers that
// run in the shadow and, unless web is nil, what web_fetch does.
func Image(viewer *Viewer, gate *policy.Gate, web *Web, eyes Eyes) Tool {
	description := "Look at an image, an HTML file or your dev server's URL; reference: an image to compare with."
	if web != nil {
		description = "Look at an image, an HTML file or a URL; reference: an image to compare with."
	}
	t := imageTool{viewer: viewer, gate: gate, web: web, eyes: eyes}
	return Tool{
		Tool:     llm.Tool{Name: "see_image", Description: description, Schema: json.RawMessage(imageSchema)},
		ReadOnly: true,
		Subject:  subjectOf("path"),
		Run:      t.run,
	}
}

type imageTool struct {
	viewer *Viewer
	gate   *policy.Gate
	web    *Web
	eyes   Eyes
}

func (t imageTool) run(ctx context.Context, raw json.RawMessage) (_ Result, err error) {
	args := readArguments(raw)
	path, reference := args.required("path"), args.optional("reference")
	look := Look{Question: args.optional("question"), Width: args.count("width"), Network: args.flag("network")}
	if args.err != nil {
		return Result{}, args.err
	}
	look.Target, err = t.reach(ctx, path)
	if err != nil {
		return Result{}, err
	}
	if reference != "" {
		target, err := t.reach(ctx, reference)
		if err != nil {
			return Result{}, fmt.Errorf("the reference: %w", err)
		}
		look.Reference = &target
	}
	if look.Network && look.Target.Kind != WebTarget {
		// The page's scripts are the model's, and could send out what they read.
		question := policy.Question{Title: "Let a page reach the network", Detail: look.Target.Name, Always: "network for any page"}
		if err := t.gate.Confirm(ctx, question, "page network"); err != nil {
			return Result{}, err
		}
	}
	return t.eyes.Look(ctx, look)
}

// reach finds what a name stands for, and gets any approval that opening it needs.
func (t imageTool) reach(ctx context.Context, name string) (Target, error) {
	if t.eyes.IsAttached(name) {
		return Target{Kind: AttachedTarget, Name: name}, nil
	}
	if strings.HasPrefix(name, "localhost:") || strings.HasPrefix(name, "127.0.0.1:") {
		name = "http://" + name
	}
	file, route := browser.CutRoute(name)
	if u, err := url.Parse(file); err == nil && u.Scheme == "file" {
		file = u.Path
	}
	if !strings.Contains(file, "://") {
		d, path, err := fileTools{draft: t.viewer.draft, viewer: t.viewer, gate: t.gate}.reach(ctx, file)
		return Target{Kind: FileTarget, Name: path, Route: route, Draft: d}, err
	}
	address, err := httpx.ParseURL(name)
	if err != nil {
		return Target{}, err
	}
	isLoopback := httpx.Loopback(name)
	if isLoopback {
		if listens, sealed := t.eyes.Listens(ctx, address); listens {
			return Target{Kind: ShadowTarget, Name: address.String()}, t.approveLoopback(ctx, address, sealed)
		}
	}
	switch {
	case isLoopback && (t.web == nil || !t.web.knows(address)):
		return Target{}, fmt.Errorf("nothing in the shadow listens at %s; start the server with shell_run and background", address.Host)
	case t.web == nil:
		return Target{}, errors.New("this takes a file's path, not a URL; the user can attach a URL to their request")
	}
	approved, err := t.web.approve(ctx, address)
	return Target{Kind: WebTarget, Name: approved}, err
}

// approveLoopback asks about a port that may be any of the user's, since an
// unsealed shadow shares their loopback.
func (t imageTool) approveLoopback(ctx context.Context, address *url.URL, sealed bool) error {
	if sealed {
		return nil
	}
	question := policy.Question{Title: "Open a page on this machine", Detail: address.String(), Always: "any page at " + address.Host}
	return t.gate.Confirm(ctx, question, "page "+address.Host)
}

// knows reports whether a URL came from the user or from a result.
func (w *Web) knows(address *url.URL) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	_, known := w.known[fetchKey(address.String())]
	return known
}
