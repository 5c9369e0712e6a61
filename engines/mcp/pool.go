// Package mcp is a client of Model Context Protocol servers.
package mcp

import (
	"context"
	"fmt"
	"hash/crc32"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// Pool keeps servers running between jobs, a set for each workspace. The zero
// value is ready, and is safe for concurrent use.
type Pool struct {
	mu       sync.Mutex
	roots    map[string]map[string]*client // by workspace, then by name
	closed   bool
	retiring sync.WaitGroup
}

// Listing is what one server offers, or why it offers nothing.
type Listing struct {
	Server string
	Tools  []Tool
	Err    error
}

// List returns the tools of each enabled server, in order of name. It starts
// side by side those that are not running. Tool names are distinct
// from each other and from reserved.
func (p *Pool) List(ctx context.Context, root string, s Settings, reserved ...string) []Listing {
	clients := p.follow(root, s)
	listings := make([]Listing, len(clients))
	var wg sync.WaitGroup
	for i, c := range clients {
		wg.Go(func() {
			tools, err := c.tools(ctx)
			listings[i] = Listing{c.name, tools, err}
		})
	}
	wg.Wait()

	taken := map[string]bool{}
	for _, name := range reserved {
		taken[name] = true
	}
	for _, l := range listings {
		for i, t := range l.Tools {
			l.Tools[i].Name = toolName(t.Server, t.Own, taken)
		}
	}
	return listings
}

// Reload stops root's servers that s has changed or dropped, each once its
// calls have returned. It starts none.
func (p *Pool) Reload(root string, s Settings) { p.follow(root, s) }

func (p *Pool) follow(root string, s Settings) []*client {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil
	}
	before, now := p.roots[root], map[string]*client{}
	var clients []*client
	for _, name := range slices.Sorted(maps.Keys(s.Servers)) {
		if !s.Enabled(name) {
			continue
		}
		c, server := before[name], s.Servers[name]
		if c == nil || c.timeout != s.Timeout || !reflect.DeepEqual(c.server, server) {
			c = newClient(name, folders{root, s.Dir, s.TokenDir}, server, s.Timeout)
		}
		now[name] = c
		clients = append(clients, c)
	}
	for name, c := range before {
		if now[name] != c {
			p.retiring.Go(c.retire)
		}
	}
	if p.roots == nil {
		p.roots = map[string]map[string]*client{}
	}
	p.roots[root] = now
	return clients
}

// Close stops every server and waits for it. Jobs should have ended first.
func (p *Pool) Close() {
	p.mu.Lock()
	for _, clients := range p.roots {
		for _, c := range clients {
			p.retiring.Go(c.retire)
		}
	}
	p.roots, p.closed = nil, true
	p.mu.Unlock()
	p.retiring.Wait()
}

// toolName is SERVER_TOOL in the form that every vendor takes: letters, digits,
// _ and -, a letter or _ first, and at most 64 characters.
func toolName(server, tool string, taken map[string]bool) string {
	const limit = 64
	name := strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, server+"_"+tool)
	if name[0] < 'A' {
		name = "_" + name
	}
	if len(name) > limit || taken[name] {
		name = fmt.Sprintf("%s_%08x", name[:min(len(name), limit-9)], crc32.ChecksumIEEE([]byte(server+"\x00"+tool)))
	}
	taken[name] = true
	return name
}
