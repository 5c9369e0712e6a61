// Package sites reads a page in its source form, where its site has one: a file
// or a discussion on GitHub, a question on Stack Exchange, or a site's llms.txt.
// These hold all of the content and nothing else. No request carries a token.
package sites

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"pillion/engines/httpx"
	"pillion/engines/page"
)

// Read returns the source form of a page, or the page itself if it has none or that cannot be had.
func Read(ctx context.Context, r page.Reader, address string) (*page.Page, error) {
	target, err := httpx.ParseURL(address)
	if err != nil {
		return nil, err
	}
	if isFrontPage(target) {
		return readFrontPage(ctx, r, target)
	}
	readSource := sourceOf(target)
	if readSource == nil {
		return r.Read(ctx, address)
	}
	p, sourceErr := readSource(ctx, r, target)
	if sourceErr == nil {
		p.URL, p.Status = target.String(), http.StatusOK
		return p, nil
	}
	if errors.Is(sourceErr, errNoSuchLines) {
		return nil, sourceErr
	}
	p, err = r.Read(ctx, address)
	if err != nil {
		return nil, err
	}
	const note = "this is the site's own page, which may show only a part, because its source could not be read: "
	p.Notes = append(p.Notes, note+sourceErr.Error())
	return p, nil
}

type source func(context.Context, page.Reader, *url.URL) (*page.Page, error)

// sourceOf returns the way to read an address in its source form, or nil.
func sourceOf(target *url.URL) source {
	host := hostOf(target)
	path := segments(target)
	switch {
	case host == "github.com" && len(path) >= 5 && path[2] == "blob":
		return readGitHubFile
	case host == "github.com" && len(path) == 4 && (path[2] == "issues" || path[2] == "pull") && isNumber(path[3]):
		return readGitHubThread
	case IsStackExchange(host) && len(path) >= 2 && (path[0] == "questions" || path[0] == "q" || path[0] == "a") && isNumber(path[1]):
		return readQuestion
	}
	return nil
}

func hostOf(target *url.URL) string { return strings.TrimPrefix(strings.ToLower(target.Host), "www.") }

// segments splits a path, and leaves each part escaped.
func segments(target *url.URL) []string {
	return strings.Split(strings.Trim(target.EscapedPath(), "/"), "/")
}

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// getJSON decodes the reply of an API.
func getJSON(ctx context.Context, r page.Reader, address string, reply any) error {
	resp, err := r.Get(ctx, address, "application/json")
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	body, err := httpx.ReadBody(resp, page.MaxText)
	if err != nil {
		return err
	}
	return json.Unmarshal(body, reply)
}
