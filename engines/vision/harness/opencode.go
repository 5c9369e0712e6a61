package harness

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	_ "modernc.org/sqlite" // the driver
)

func openCodeDatabase() string {
	return filepath.Join(home("XDG_DATA_HOME", ".local", "share"), "opencode", "opencode.db")
}

// database is OpenCode's store, open for reading while OpenCode may be writing.
type database struct{ *sql.DB }

func openDatabase(path string) (database, error) {
	if _, err := os.Stat(path); err != nil {
		return database{}, err
	}
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(resolved(path)), "/"),
		RawQuery: "mode=ro&_pragma=busy_timeout(2000)"}
	db, err := sql.Open("sqlite", uri.String())
	return database{db}, err
}

// sessions returns, as a JSON list, the ids of the session that is named, or
// else of those that ran in the project, below it or above it.
func (db database) sessions(ctx context.Context, project, named string) (string, error) {
	rows, err := db.QueryContext(ctx, `SELECT id, coalesce(slug, ''), coalesce(directory, '') FROM session`)
	if err != nil {
		return "", err
	}
	defer rows.Close()
	ids := []string{}
	for rows.Next() {
		var id, slug, dir string
		if err := rows.Scan(&id, &slug, &dir); err != nil {
			return "", err
		}
		if (named == "" || named == id || named == slug) && (within(dir, project) || within(project, dir)) {
			ids = append(ids, id)
		}
	}
	list, _ := json.Marshal(ids) // strings always marshal
	return string(list), rows.Err()
}

// field is SQL for a key of a JSON column that may hold something malformed.
func field(column, key string) string {
	return fmt.Sprintf("coalesce(CASE WHEN json_valid(%[1]s) THEN json_extract(%[1]s, '$.%[2]s') END, '')", column, key)
}

func openCodeModel(ctx context.Context, project string) (model, provider string) {
	db, err := openDatabase(openCodeDatabase())
	if err != nil {
		return "", ""
	}
	defer db.Close()
	if sessions, err := db.sessions(ctx, project, ""); err == nil {
		// Any failure leaves the model unknown.
		_ = db.QueryRowContext(ctx, `SELECT `+field("data", "modelID")+`, `+field("data", "providerID")+` FROM message
			WHERE session_id IN (SELECT value FROM json_each(?)) AND `+field("data", "role")+` = 'assistant'
			ORDER BY time_created DESC LIMIT 1`, sessions).Scan(&model, &provider)
	}
	return model, provider
}

// openCodePastes returns the last images of the session that has the newest.
func openCodePastes(ctx context.Context, path, project, session string, count int) ([]paste, error) {
	db, err := openDatabase(path)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	sessions, err := db.sessions(ctx, project, session)
	if err != nil {
		return nil, err
	}
	rows, err := db.QueryContext(ctx, `SELECT p.session_id, p.time_created, `+field("p.data", "url")+`, `+field("p.data", "filename")+`
		FROM part p JOIN message m ON m.id = p.message_id
		WHERE p.session_id IN (SELECT value FROM json_each(?)) AND `+field("m.data", "role")+` = 'user'
			AND `+field("p.data", "type")+` = 'file' AND `+field("p.data", "mime")+` LIKE 'image/%'
		ORDER BY p.time_created DESC, p.rowid DESC`, sessions)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var pastes []paste
	for newest := ""; len(pastes) < count && rows.Next(); {
		var id, dataURL, filename string
		var created int64
		if err := rows.Scan(&id, &created, &dataURL, &filename); err != nil {
			return nil, err
		}
		mediaType, encoded, _ := strings.Cut(strings.TrimPrefix(dataURL, "data:"), ";base64,")
		if p, ok := newPaste(mediaType, encoded, time.UnixMilli(created)); ok && (newest == "" || newest == id) {
			newest, p.filename = id, filename
			pastes = append(pastes, p)
		}
	}
	slices.Reverse(pastes)
	return pastes, rows.Err()
}
