package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"pillion/commands/project"
	"pillion/engines/secret"
	"pillion/engines/vision"
	"pillion/engines/vision/report"
)

func init() {
	declare(spec[SeeArgs, *SeeResult]{
		Verb: Verb{
			Name: "see", Summary: "Describe an image or a rendered page, and read its text", Fronts: LSP | MCP, Bare: "image",
			ReadOnly: true, OpenWorld: true,
		},
		Resolve: (*SeeArgs).resolve, Run: See,
		Describe: func(r *SeeResult, title string) Outcome { return lookedUp("description", title, r, nil) },
	})
}

var errNoImage = errors.New(`say which image: a path, a URL, or "clipboard:"; or which page`)

func (a *SeeArgs) resolve(place project.Place) (title string, err error) {
	title = strings.TrimSpace(cmp.Or(a.Page, a.Image, strings.Join(a.Images, ", ")))
	if title == "" {
		return "", errNoImage
	}
	a.namedIn = cmp.Or(place.Path, place.Cursor.Path)
	return title, nil
}

// SeeArgs names the images, or the page, to read.
type SeeArgs struct {
	Image     string   `json:"image,omitempty" jsonschema:"a path, a URL, or clipboard:"`
	Images    []string `json:"images,omitempty" jsonschema:"further images, each read on its own"`
	Page      string   `json:"page,omitempty" jsonschema:"a URL or HTML file to render, in place of an image"`
	Width     int      `json:"width,omitempty" jsonschema:"of the page, in pixels"`
	Reference string   `json:"reference,omitempty" jsonschema:"an image to compare with"`
	Prompt    string   `json:"prompt,omitempty" jsonschema:"what to pay attention to"`
	// Options choose where data goes and what runs, so only flags set them.
	Options vision.Options `json:"-"`
	Stdin   io.Reader      `json:"-"` // what the image "-" is read from

	namedIn string // the file beside which a path is looked for first
}

// SeeResult has an entry for each image, in the order given. Its JSON form is
// ModLens's object for one image, and a list of them for several.
type SeeResult struct {
	Readings []Reading
}

// Reading is the result for one image, or why there is none. It has both when the
// result is not what was asked for: every model failed, or the page is an error's.
type Reading struct {
	Source string
	Result *vision.Result
	Err    error
}

// See describes images and pages, and reads their text. If it has any result, it
// returns that along with the error of what failed.
func See(ctx context.Context, e *project.Env, args SeeArgs) (*SeeResult, error) {
	sources := slices.DeleteFunc(slices.Concat([]string{args.Page, args.Image}, args.Images), func(s string) bool { return s == "" })
	if len(sources) == 0 {
		return nil, errors.New("no image was named, and no page")
	}
	args.Options.Prompt = args.Prompt
	args.Options.Timeout = cmp.Or(args.Options.Timeout, vision.DefaultTimeout)
	reader := imageReader{env: e, args: args}
	if args.Width != 0 && !slices.ContainsFunc(sources, reader.isPage) {
		return nil, errors.New("a width is for a page, and none was named")
	}
	if args.Reference != "" {
		var err error
		reader.reference, err = reader.loadImage(ctx, args.Reference)
		if err != nil {
			return nil, fmt.Errorf("the reference %w", err)
		}
	}

	readings := make([]Reading, len(sources))
	errs := make([]error, len(sources))
	var group errgroup.Group
	group.SetLimit(4)
	for i, source := range sources {
		group.Go(func() error {
			result, err := reader.read(ctx, source)
			readings[i] = Reading{Source: source, Result: result, Err: err}
			errs[i] = err
			return nil
		})
	}
	_ = group.Wait() // each reading keeps its own error
	err := cmp.Or(ctx.Err(), errors.Join(errs...))
	if !slices.ContainsFunc(readings, func(r Reading) bool { return r.Result != nil }) {
		return nil, err
	}
	return &SeeResult{readings}, err
}

// imageReader reads the sources of one See.
type imageReader struct {
	env       *project.Env
	args      SeeArgs
	reference *vision.Image // nil if there is none
}

func (r imageReader) isPage(source string) bool {
	return source == r.args.Page || !vision.IsURL(source) && vision.IsPagePath(source)
}

func (r imageReader) loadImage(ctx context.Context, source string) (*vision.Image, error) {
	if source == "-" && r.args.Stdin != nil {
		return vision.Read(ctx, "stdin", r.args.Stdin)
	}
	if vision.IsURL(source) {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, r.args.Options.Timeout)
		defer cancel()
	}
	if r.args.namedIn != "" {
		source, _ = r.env.FindImage(r.args.namedIn, source)
	}
	return r.env.LoadImage(ctx, source)
}

func (r imageReader) load(ctx context.Context, source string) (*vision.Image, error) {
	if !r.isPage(source) {
		return r.loadImage(ctx, source)
	}
	ctx, cancel := context.WithTimeout(ctx, r.args.Options.Timeout)
	defer cancel()
	width, height := vision.Window(r.args.Width, r.reference)
	return r.env.LoadPage(ctx, source, width, height)
}

// read returns what a Reading holds.
func (r imageReader) read(ctx context.Context, source string) (*vision.Result, error) {
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	img, err := r.load(ctx, source)
	if err != nil {
		return nil, err
	}
	options := r.args.Options
	options.Reference = r.reference
	name := secret.Scrub(img.Name)
	result, err := r.env.Vision().Analyze(ctx, img, options)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s could not be read:\n%w", name, err)
	case result.Failure != nil:
		return result, fmt.Errorf("no model read %s, so its report has only what could be measured here:\n%w", name, result.Failure)
	case img.Page != nil && img.Page.Status >= 400:
		return result, fmt.Errorf("%s: the server answered %d, so the report is of its error page", name, img.Page.Status)
	}
	return result, nil
}

// MarshalJSON implements json.Marshaler.
func (r *SeeResult) MarshalJSON() ([]byte, error) {
	type failure struct {
		Image string `json:"image"`
		Error string `json:"error"`
	}
	type partial struct {
		*vision.Result
		Error string `json:"error"`
	}
	entries := make([]any, len(r.Readings))
	for i, reading := range r.Readings {
		switch {
		case reading.Err == nil:
			entries[i] = reading.Result
		case reading.Result == nil:
			entries[i] = failure{reading.Source, reading.Err.Error()}
		default:
			entries[i] = partial{reading.Result, reading.Err.Error()}
		}
	}
	if len(entries) == 1 {
		return report.Marshal(entries[0])
	}
	return report.Marshal(entries)
}

// Markdown implements Result.
func (r *SeeResult) Markdown() string {
	var pages []string
	for _, reading := range r.Readings {
		if reading.Result != nil {
			pages = append(pages, reading.Result.Markdown())
		}
	}
	return strings.Join(pages, "\n")
}
