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

// SeeArgs names the images to read.
type SeeArgs struct {
	Image  string   `json:"image" jsonschema:"a path, a URL, or clipboard:"`
	Images []string `json:"images,omitempty" jsonschema:"further images, each read on its own"`
	Prompt string   `json:"prompt,omitempty" jsonschema:"what to pay attention to"`
	// Options choose where data goes and what runs, so only flags set them.
	Options vision.Options `json:"-"`
	Stdin   io.Reader      `json:"-"` // what the image "-" is read from
}

// SeeResult has an entry for each image, in the order given. Its JSON form is
// ModLens's object for one image, and a list of them for several.
type SeeResult struct {
	Readings []Reading
}

// Reading is the result for one image, or why there is none.
type Reading struct {
	Source string
	Result *vision.Result
	Err    error
}

// See describes images and reads their text. If only some of them fail, it
// returns the others with the error.
func See(ctx context.Context, e *project.Env, args SeeArgs) (*SeeResult, error) {
	sources := args.Images
	if args.Image != "" || len(sources) == 0 {
		sources = append([]string{args.Image}, sources...)
	}
	engine, options := e.Vision(), args.Options
	options.Prompt = args.Prompt
	read := func(source string) (_ *vision.Result, err error) {
		var img *vision.Image
		switch {
		case source == "-" && args.Stdin != nil:
			img, err = vision.Read(ctx, "stdin", args.Stdin)
		case vision.IsURL(source) && options.Timeout > 0:
			ctx, cancel := context.WithTimeout(ctx, options.Timeout)
			defer cancel()
			img, err = e.LoadImage(ctx, source)
		default:
			img, err = e.LoadImage(ctx, source)
		}
		if err != nil {
			return nil, err
		}
		result, err := engine.Analyze(ctx, img, options)
		if err != nil {
			return nil, fmt.Errorf("%s could not be read:\n%w", secret.Scrub(img.Name), err)
		}
		return result, nil
	}

	result := &SeeResult{make([]Reading, len(sources))}
	errs := make([]error, len(sources))
	var group errgroup.Group
	group.SetLimit(4)
	for i, source := range sources {
		group.Go(func() error {
			r := Reading{Source: source}
			if r.Err = ctx.Err(); r.Err == nil {
				r.Result, r.Err = read(source)
			}
			result.Readings[i], errs[i] = r, r.Err
			return nil
		})
	}
	_ = group.Wait() // each reading keeps its own error
	if !slices.Contains(errs, nil) {
		result = nil
	}
	return result, cmp.Or(ctx.Err(), errors.Join(errs...))
}

// MarshalJSON implements json.Marshaler.
func (r *SeeResult) MarshalJSON() ([]byte, error) {
	entries := make([]any, len(r.Readings))
	for i, reading := range r.Readings {
		if entries[i] = reading.Result; reading.Err != nil {
			entries[i] = struct {
				Image string `json:"image"`
				Error string `json:"error"`
			}{reading.Source, reading.Err.Error()}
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
		if reading.Err == nil {
			pages = append(pages, reading.Result.Markdown())
		}
	}
	return strings.Join(pages, "\n")
}
