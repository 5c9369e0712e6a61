package project

import (
	"path/filepath"

	"pillion/engines/browser"
	"pillion/engines/httpx"
	"pillion/engines/page"
	"pillion/engines/search"
)

// Searcher returns the client for web searches and pages.
func (e *Env) Searcher() *search.Client {
	return &search.Client{
		Settings:   e.Config.Search,
		Cooldowns:  e.Cooldowns,
		HedgeAfter: e.Config.HedgeAfter,
		Proxy:      e.Config.HTTPProxy,
		Reader: page.Reader{
			Guard:       httpx.Guard{Proxy: e.Config.HTTPProxy},
			CacheDir:    filepath.Join(e.Dirs.Cache, "pages"),
			FindBrowser: func() (browser.Browser, error) { return browser.Find(e.Config.Browser) },
		},
		Found:    search.FoundLog(filepath.Join(e.Dirs.Cache, "search-results")),
		Progress: e.Progress,
	}
}
