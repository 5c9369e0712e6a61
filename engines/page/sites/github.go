package sites

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"pillion/engines/page"
	"pillion/engines/prose"
)

// errNoSuchLines is wrapped by the error for a line range that starts past a file's end.
var errNoSuchLines = fmt.Errorf("%w: the file has no such lines", page.ErrUnreadable)

// readGitHubFile reads /OWNER/REPO/blob/REF/PATH, or the lines that its fragment names.
func readGitHubFile(ctx context.Context, r page.Reader, target *url.URL) (*page.Page, error) {
	parts := segments(target)
	raw := target.Scheme + "://raw.githubusercontent.com/" + strings.Join(slices.Delete(parts, 2, 3), "/")
	file, err := r.Read(ctx, raw)
	if err != nil {
		return nil, err
	}
	name := path.Base(target.Path)
	first, last, ranged := lineRange(target.Fragment)
	switch {
	case ranged:
		lines := slices.Collect(strings.Lines(file.Content))
		if first > len(lines) {
			return nil, fmt.Errorf("%w: it ends at line %d", errNoSuchLines, len(lines))
		}
		last = min(last, len(lines))
		file = page.FromText(strings.Join(lines[first-1:last], ""))
		name += fmt.Sprintf(", lines %d to %d of %d", first, last, len(lines))
	case strings.EqualFold(path.Ext(name), ".md"):
		file = page.FromMarkdown(file.Content, target)
	}
	file.Title = name
	return file, nil
}

// lineRange reads a fragment such as "L10", "L10-L20" or "L10C3-L20C9".
func lineRange(fragment string) (first, last int, ok bool) {
	line := func(place string) int {
		digits, isLine := strings.CutPrefix(place, "L")
		digits, _, _ = strings.Cut(digits, "C")
		number, err := strconv.Atoi(digits)
		if !isLine || err != nil {
			return 0
		}
		return number
	}
	from, to, _ := strings.Cut(fragment, "-")
	first, last = line(from), line(cmp.Or(to, from))
	return min(first, last), max(first, last), first > 0 && last > 0
}

// post is an issue, a pull request, a comment or a review, as GitHub's API has them.
type post struct {
	Title, Body, State string
	User               struct{ Login string }
	Created            time.Time `json:"created_at"`
	Submitted          time.Time `json:"submitted_at"` // of a review
	// Path and DiffHunk place a comment on a pull request's code.
	Path        string
	DiffHunk    string `json:"diff_hunk"`
	PullRequest *struct {
		Merged *time.Time `json:"merged_at"`
	} `json:"pull_request"`
}

func (p post) time() time.Time { return cmp.Or(p.Created, p.Submitted) }

func (p post) byline() string {
	return page.Escape(cmp.Or(p.User.Login, "ghost")) + ", " + p.time().Format(time.DateOnly)
}

const (
	postsPerPage = 100
	// maxPostPages bounds the requests for one list: GitHub allows 60 an hour without a token.
	maxPostPages = 5
)

// readGitHubThread reads /OWNER/REPO/issues/N or /OWNER/REPO/pull/N with its comments.
func readGitHubThread(ctx context.Context, r page.Reader, target *url.URL) (*page.Page, error) {
	parts := segments(target)
	api := func(kind, rest string) string {
		return fmt.Sprintf("%s://api.github.com/repos/%s/%s/%s/%s%s", target.Scheme, parts[0], parts[1], kind, parts[3], rest)
	}
	var opening post
	var lists [3][]post
	requests, ctx := errgroup.WithContext(ctx)
	list := func(i int, address string) {
		requests.Go(func() (err error) {
			lists[i], err = getPosts(ctx, r, address)
			return err
		})
	}
	list(0, api("issues", "/comments"))
	requests.Go(func() error {
		err := getJSON(ctx, r, api("issues", ""), &opening)
		if err == nil && opening.PullRequest != nil { // either kind of address may lead to one
			list(1, api("pulls", "/comments"))
			list(2, api("pulls", "/reviews"))
		}
		return err
	})
	if err := requests.Wait(); err != nil {
		return nil, err
	}
	if opening.Title == "" {
		return nil, errors.New("the API's reply is no issue")
	}

	p := page.FromMarkdown(writeThread(opening, slices.Concat(lists[:]...)), target)
	p.Title = opening.Title
	if slices.ContainsFunc(lists[:], func(posts []post) bool { return len(posts) == maxPostPages*postsPerPage }) {
		p.Notes = append(p.Notes, fmt.Sprintf("only the first %d comments are shown", maxPostPages*postsPerPage))
	}
	return p, nil
}

func getPosts(ctx context.Context, r page.Reader, address string) ([]post, error) {
	var all []post
	for number := 1; number <= maxPostPages; number++ {
		var posts []post
		if err := getJSON(ctx, r, fmt.Sprintf("%s?per_page=%d&page=%d", address, postsPerPage, number), &posts); err != nil {
			return nil, err
		}
		all = append(all, posts...)
		if len(posts) < postsPerPage {
			break
		}
	}
	return all, nil
}

func writeThread(opening post, replies []post) string {
	kind, state := "Issue", opening.State
	if opening.PullRequest != nil {
		kind = "Pull request"
		if opening.PullRequest.Merged != nil {
			state = "merged"
		}
	}
	blocks := []string{"# " + page.Escape(opening.Title), fmt.Sprintf("%s, %s. Opened by %s.", kind, state, opening.byline()), opening.Body}
	slices.SortStableFunc(replies, func(a, b post) int { return a.time().Compare(b.time()) })
	for _, reply := range replies {
		heading := "## " + reply.byline()
		switch {
		case reply.State == "COMMENTED" && reply.Body == "":
			continue // a review that only holds its comments on the code
		case reply.State != "":
			blocks = append(blocks, heading+": "+strings.ToLower(strings.ReplaceAll(reply.State, "_", " ")))
		case reply.Path != "":
			hunk := strings.Split(reply.DiffHunk, "\n") // it ends at the line that the comment is on
			blocks = append(blocks, heading+", on "+prose.Code(reply.Path), prose.Fence("diff", strings.Join(hunk[max(len(hunk)-6, 0):], "\n")))
		default:
			blocks = append(blocks, heading)
		}
		blocks = append(blocks, reply.Body)
	}
	blocks = slices.DeleteFunc(blocks, func(block string) bool { return block == "" })
	return strings.ReplaceAll(strings.Join(blocks, "\n\n"), "\r\n", "\n")
}
