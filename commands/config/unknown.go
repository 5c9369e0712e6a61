package config

import (
	"cmp"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"pillion/commands/config/yamledit"
)

func (d *decoder) unknown(e yamledit.Entry, path []string, known []field) {
	if len(path) == 0 && strings.HasPrefix(e.Key, "x-") {
		return // a place for YAML anchors
	}
	d.rejected = append(d.rejected, append(slices.Clone(path), e.Key))
	message := unknownKey(path, e.Key, known)
	switch {
	case retired(path, e.Key) != "":
		d.unused = append(d.unused, Problem{e.At, message, true})
	case steersData(e, path, known):
		d.fail(e.At, "%s", message)
		if len(path) > 1 { // an import must not carry an endpoint's key without its address
			d.rejected = append(d.rejected, slices.Clone(path))
		}
	default:
		d.warn(e.At, "%s", message)
	}
}

// steersData reports whether an unknown entry seems meant to say where requests
// go. To run without it would send prompts and keys somewhere else.
func steersData(e yamledit.Entry, path []string, known []field) bool {
	if e.Value.Kind == yamledit.Null || filepath.Base(e.At.File) == ProjectFile {
		return false
	}
	steering := []string{"default-api", "apis", "base-url", "proxy", "http-proxy", "engines", "providers"}
	return slices.Contains(steering, e.Key) || slices.Contains(steering, nearest(e.Key, namesOf(known))) ||
		len(path) > 1 && isWebURL(e.Value.Text)
}

// unknownKey says that the section at path has no such key, and what may have
// been meant.
func unknownKey(path []string, key string, known []field) string {
	name := dotted(append(path, key))
	if why := retired(path, key); why != "" {
		return name + " has no effect: " + why
	}
	near := nearest(key, namesOf(known))
	home := homeOf(key)
	homeIsLikelier := near == "" || !strings.Contains(home, "NAME") && squash(near) != squash(key)
	switch {
	case home != "" && homeIsLikelier:
		section := strings.TrimSuffix(strings.TrimSuffix(home, key), ".")
		return fmt.Sprintf("unknown key %q; it belongs at %s", name, cmp.Or(section, "the top level"))
	case near != "":
		return fmt.Sprintf("unknown key %q; did you mean %q?", name, near)
	}
	return fmt.Sprintf("unknown key %q", name)
}

// homeOf returns the shortest path at which key is known, or "".
func homeOf(key string) string {
	var best []string
	walkKeys(reflect.TypeFor[Config](), nil, func(path []string, _ field) {
		if path[len(path)-1] == key && (best == nil || len(path) < len(best)) {
			best = slices.Clone(path)
		}
	})
	return dotted(best)
}

// nearest returns the known name that name is most likely a slip for, or "".
func nearest(name string, known []string) string {
	name = squash(name)
	if len(name) > 64 {
		return ""
	}
	best := ""
	least := max(2, len(name)/3) + 1
	for _, k := range known {
		d := distance(name, squash(k))
		if len(name) > 3 && strings.Contains(squash(k), name) {
			d = min(d, 2) // "model" for "default-model"
		}
		if d < least {
			best = k
			least = d
		}
	}
	return best
}

// squash makes base-url, base_url and baseURL the same word.
func squash(name string) string {
	return strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(name, "-", ""), "_", ""))
}

// distance counts the bytes to add, drop, change or swap to turn a into b.
func distance(a, b string) int {
	var older, old []int
	for i := range len(a) + 1 {
		row := make([]int, len(b)+1)
		for j := range row {
			switch {
			case i == 0 || j == 0:
				row[j] = i + j
			case a[i-1] == b[j-1]:
				row[j] = old[j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				row[j] = 1 + min(older[j-2], old[j], row[j-1])
			default:
				row[j] = 1 + min(old[j-1], old[j], row[j-1])
			}
		}
		older = old
		old = row
	}
	return old[len(b)]
}
