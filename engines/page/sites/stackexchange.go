package sites

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/html"
	"golang.org/x/sync/errgroup"

	"pillion/engines/page"
)

// IsStackExchange reports whether a host is one of Stack Exchange's sites.
func IsStackExchange(host string) bool {
	for _, domain := range []string{"stackexchange.com", "stackoverflow.com", "superuser.com", "serverfault.com", "askubuntu.com"} {
		if host == domain && domain != "stackexchange.com" || strings.HasSuffix(host, "."+domain) {
			return true
		}
	}
	return host == "mathoverflow.net"
}

// stackPost is a question or an answer, as Stack Exchange's API has them.
type stackPost struct {
	Title, Body string // both HTML
	Score       int
	Accepted    bool  `json:"is_accepted"`
	Question    int64 `json:"question_id"`
	Created     int64 `json:"creation_date"`
	Owner       struct {
		Name string `json:"display_name"`
	}
}

func (p stackPost) byline() string {
	date := time.Unix(p.Created, 0).UTC().Format(time.DateOnly)
	return fmt.Sprintf("score %d, %s, %s", p.Score, page.Escape(html.UnescapeString(p.Owner.Name)), date)
}

// readQuestion reads /questions/N, /q/N or an answer's /a/N: the question, its
// accepted answer, and the other answers by their votes.
func readQuestion(ctx context.Context, r page.Reader, target *url.URL) (*page.Page, error) {
	get := func(ctx context.Context, path string) ([]stackPost, error) {
		params := url.Values{"site": {hostOf(target)}, "filter": {"withbody"}, "sort": {"votes"}, "order": {"desc"}, "pagesize": {"100"}}
		var reply struct{ Items []stackPost }
		err := getJSON(ctx, r, target.Scheme+"://api.stackexchange.com/2.3/"+path+"?"+params.Encode(), &reply)
		return reply.Items, err
	}
	parts := segments(target)
	id := parts[1]
	if parts[0] == "a" {
		linked, err := get(ctx, "answers/"+id)
		if err != nil {
			return nil, err
		}
		if len(linked) == 0 {
			return nil, errors.New("the API knows no such answer")
		}
		id = strconv.FormatInt(linked[0].Question, 10)
	}

	var questions, answers []stackPost
	requests, requestCtx := errgroup.WithContext(ctx)
	requests.Go(func() (err error) {
		questions, err = get(requestCtx, "questions/"+id)
		return err
	})
	requests.Go(func() (err error) {
		answers, err = get(requestCtx, "questions/"+id+"/answers")
		return err
	})
	if err := requests.Wait(); err != nil {
		return nil, err
	}
	if len(questions) == 0 {
		return nil, errors.New("the API knows no such question")
	}
	return writeQuestion(ctx, questions[0], answers, target)
}

func writeQuestion(ctx context.Context, question stackPost, answers []stackPost, address *url.URL) (*page.Page, error) {
	if i := slices.IndexFunc(answers, func(a stackPost) bool { return a.Accepted }); i > 0 {
		answers = slices.Concat(answers[i:i+1], answers[:i], answers[i+1:])
	}
	title := html.UnescapeString(question.Title)
	blocks := []string{"# " + page.Escape(title)}
	for i, post := range append([]stackPost{question}, answers...) {
		body, err := page.FromFragment(ctx, post.Body, address)
		if err != nil {
			return nil, err
		}
		heading := "## Answer"
		if i == 0 {
			heading = "Question"
		} else if post.Accepted {
			heading = "## Accepted answer"
		}
		blocks = append(blocks, heading+" ("+post.byline()+")", body)
	}
	p := page.FromMarkdown(strings.Join(blocks, "\n\n"), address)
	p.Title = title
	return p, nil
}
