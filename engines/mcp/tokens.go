package mcp

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/oauth2"

	"pillion/engines/secret"
	"pillion/workspace/atomicfile"
)

// grant is the outcome of a sign-in: the tokens, and the client that may renew them.
type grant struct {
	Client oauth2.Config `json:"client"`
	Token  *oauth2.Token `json:"token"`
}

// tokenFile is the path of one server's grant, which processes share. It is empty where none can be kept.
type tokenFile string

// tokenFileOf files a grant by the server's URL, so that its token follows no change of address.
func tokenFileOf(dir string, server Server) tokenFile {
	if dir == "" || server.URL == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(server.URL))
	return tokenFile(filepath.Join(dir, fmt.Sprintf("%x.json", sum[:12])))
}

// load takes a damaged file for none, since another sign-in replaces it.
func (f tokenFile) load() (grant, bool) {
	var g grant
	data, err := os.ReadFile(string(f))
	if err != nil || json.Unmarshal(data, &g) != nil || g.Token == nil {
		return grant{}, false
	}
	secret.Remember(g.Token.AccessToken, g.Token.RefreshToken, g.Client.ClientSecret)
	return g, true
}

func (f tokenFile) store(ctx context.Context, g grant) error {
	return f.locked(ctx, func() error { return f.write(g) })
}

func (f tokenFile) write(g grant) error {
	data, err := json.Marshal(g)
	if err != nil {
		return err
	}
	return atomicfile.Write(string(f), data)
}

func (f tokenFile) remove(ctx context.Context) (bool, error) {
	if _, err := os.Stat(string(f)); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return true, f.locked(ctx, func() error { return os.Remove(string(f)) })
}

func (f tokenFile) locked(ctx context.Context, change func() error) error {
	if err := os.MkdirAll(filepath.Dir(string(f)), 0o700); err != nil {
		return err
	}
	lock := flock.New(string(f) + ".lock")
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return fmt.Errorf("lock %s: %w", lock.Path(), err)
	}
	defer lock.Close()
	return change()
}

// accessToken returns a token that has not expired and is not the refused one, renewing it if need be.
// It is "" if the user has to sign in.
func (f tokenFile) accessToken(ctx context.Context, refused string) (string, error) {
	isUsable := func(g grant) bool { return g.Token.Valid() && g.Token.AccessToken != refused }
	g, found := f.load()
	if !found {
		return "", nil
	}
	if isUsable(g) {
		return g.Token.AccessToken, nil
	}

	// A refresh token may work only once, so one process renews it and the others read the result.
	var token string
	err := f.locked(ctx, func() error {
		g, found := f.load()
		var err error
		switch {
		case !found:
		case isUsable(g):
			token = g.Token.AccessToken
		case g.Token.RefreshToken != "":
			token, err = f.renew(ctx, g)
		}
		return err
	})
	return token, err
}

// renew is not cancelled with its request: the old refresh token may be spent by then, and the new one would be lost.
func (f tokenFile) renew(ctx context.Context, g grant) (string, error) {
	client, err := oauthClient()
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	ctx = context.WithValue(ctx, oauth2.HTTPClient, client)
	g.Token, err = g.Client.TokenSource(ctx, &oauth2.Token{RefreshToken: g.Token.RefreshToken}).Token()
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refusal.Response.StatusCode < 500 {
		return "", nil
	}
	if err != nil {
		return "", fmt.Errorf("renew the sign-in: %w", err)
	}
	secret.Remember(g.Token.AccessToken, g.Token.RefreshToken)
	return g.Token.AccessToken, f.write(g)
}
