package project

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pillion/engines/agent/policy"
)

// Approval is something that the user has answered "always" to in a project.
type Approval struct {
	ID     string    `json:"id"`
	Allows string    `json:"allows"`
	Since  time.Time `json:"since"`

	file string
}

// approvalRecord is a stored rule of policy's. Each has its own file, so processes need no lock.
type approvalRecord struct {
	Format int       `json:"format"`
	Root   string    `json:"root"`
	Rule   string    `json:"rule"`
	Since  time.Time `json:"since"`
}

const approvalFormat = 1

// Approvals is the policy.Store of a project.
type Approvals struct{ e *Env }

// Approvals returns the project's standing approvals.
func (e *Env) Approvals() Approvals { return Approvals{e} }

func (a Approvals) dir() string {
	name := sha256.Sum256([]byte(a.e.Root))
	return filepath.Join(a.e.Dirs.Data, "approvals", fmt.Sprintf("%x", name[:16]))
}

// Add implements policy.Store.
func (a Approvals) Add(rule string) {
	name := sha256.Sum256([]byte(rule))
	record := approvalRecord{Format: approvalFormat, Root: a.e.Root, Rule: rule, Since: time.Now().UTC()}
	a.e.storeAnswer(filepath.Join(a.dir(), fmt.Sprintf("%x.json", name[:16])), record)
}

// storeAnswer writes a record of the user's answer, or warns them.
func (e *Env) storeAnswer(file string, record any) {
	data, err := json.Marshal(record)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(file), 0o700)
	}
	if err == nil {
		err = os.WriteFile(file, data, 0o600)
	}
	if err != nil {
		e.Warn("you will be asked again, because your answer could not be stored: " + err.Error())
	}
}

// Rules implements policy.Store.
func (a Approvals) Rules() []string {
	var rules []string
	for _, record := range readRecords[approvalRecord](a.dir()) {
		if record.Format == approvalFormat {
			rules = append(rules, record.Rule)
		}
	}
	slices.Sort(rules)
	return rules
}

// Has reports whether a rule is stored.
func (a Approvals) Has(rule string) bool { return slices.Contains(a.Rules(), rule) }

// readRecords returns the JSON files of a folder, by path. One that cannot be read grants nothing.
func readRecords[T any](dir string) map[string]T {
	records := map[string]T{}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		var record T
		file := filepath.Join(dir, entry.Name())
		if data, err := os.ReadFile(file); err == nil && json.Unmarshal(data, &record) == nil {
			records[file] = record
		}
	}
	return records
}

// List returns the project's approvals and trusted commands, oldest first.
func (a Approvals) List() []Approval {
	const idLength = 6
	list := []Approval{}
	add := func(file, allows string, since time.Time) {
		id := fmt.Sprintf("%.*s", idLength, filepath.Base(file))
		list = append(list, Approval{ID: id, Allows: allows, Since: since, file: file})
	}
	for file, record := range readRecords[approvalRecord](a.dir()) {
		add(file, policy.Describe(record.Rule), record.Since)
	}
	for file, record := range readRecords[trustRecord](a.e.trustDir()) {
		if record.Root == a.e.Root {
			add(file, "trust `"+record.Command+"`", record.Since)
		}
	}
	slices.SortFunc(list, func(x, y Approval) int { return x.Since.Compare(y.Since) })
	return list
}

// Revoke takes back the approvals with the given ids, all or none, and returns them.
func (a Approvals) Revoke(ids ...string) ([]Approval, error) {
	list := a.List()
	var revoked []Approval
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		i := slices.IndexFunc(list, func(approval Approval) bool { return strings.EqualFold(approval.ID, id) })
		if i < 0 {
			return nil, fmt.Errorf("this project has no approval %q; see them with: pillion approvals list", id)
		}
		revoked = append(revoked, list[i])
	}
	var errs []error
	for _, approval := range revoked {
		errs = append(errs, os.Remove(approval.file))
	}
	return revoked, errors.Join(errs...)
}
