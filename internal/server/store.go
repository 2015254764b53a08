package server

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"
	"github.com/riverqueue/river/rivertype"
	_ "modernc.org/sqlite" // The driver named sqlite.
)

// migrations are planreview's own tables, beside River's, in SQL that both databases take.
// The schema's version is the number of those applied. Only ever append, and only add:
// during an upgrade, the release before runs on the same database.
var migrations = []string{`
	CREATE TABLE planreview_node (id TEXT PRIMARY KEY, seen_at BIGINT NOT NULL);
	CREATE TABLE planreview_subject (
		id TEXT PRIMARY KEY,
		node TEXT NOT NULL,
		claimed_at BIGINT NOT NULL,
		reviewed TEXT NOT NULL DEFAULT '',
		delivery TEXT NOT NULL DEFAULT '',
		check_head TEXT NOT NULL DEFAULT '',
		check_key TEXT NOT NULL DEFAULT ''
	)`, `
	ALTER TABLE planreview_subject ADD COLUMN planned_head TEXT NOT NULL DEFAULT '';
	ALTER TABLE planreview_subject ADD COLUMN failed_head TEXT NOT NULL DEFAULT ''`,
}

// queue is a River client, whichever database it is on.
type queue interface {
	Insert(ctx context.Context, args river.JobArgs, opts *river.InsertOpts) (*rivertype.JobInsertResult, error)
	InsertMany(ctx context.Context, jobs []river.InsertManyParams) ([]*rivertype.JobInsertResult, error)
	Start(ctx context.Context) error
	Stop(ctx context.Context) error
}

// store is the database.
type store struct {
	db *sql.DB
	// dialect fills in the few expressions that SQLite and PostgreSQL spell differently.
	dialect  *strings.Replacer
	newQueue func(*river.Config) (queue, error)
	close    func()
}

func openSQLite(ctx context.Context, dir string, log *slog.Logger) (*store, error) {
	// A delivery is acknowledged once it is stored, so a commit must reach the disk.
	address := url.URL{
		Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(filepath.Join(dir, "planreview.db")), "/"),
		RawQuery: "_pragma=busy_timeout(10000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_txlock=immediate",
	}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	s := &store{
		db: db, close: func() { _ = db.Close() },
		dialect: strings.NewReplacer("{now}", "unixepoch()", "{runner}", "json_extract(attempted_by, '$[#-1]')"),
	}
	if err := prepare(ctx, s, riversqlite.New(db), log); err != nil {
		s.close()
		return nil, fmt.Errorf("cannot open the database in %s: %w", dir, err)
	}
	return s, nil
}

func openPostgres(ctx context.Context, address string, log *slog.Logger) (*store, error) {
	config, err := pgxpool.ParseConfig(address)
	if err != nil {
		// The parser's own error can quote the password.
		return nil, errors.New("PLANREVIEW_DATABASE_URL is not an address such as postgres://user:password@host/database. Leave it unset for SQLite")
	}
	config.MaxConns = max(config.MaxConns, 8)
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	s := &store{
		db:      stdlib.OpenDBFromPool(pool),
		dialect: strings.NewReplacer("{now}", "extract(epoch FROM now())::bigint", "{runner}", "attempted_by[cardinality(attempted_by)]"),
	}
	s.close = func() {
		_ = s.db.Close()
		pool.Close()
	}
	// Replicas that start together take turns to migrate. The lock ends with the transaction.
	turn, err := s.db.BeginTx(ctx, nil)
	if err == nil {
		if _, err = turn.ExecContext(ctx, "SELECT pg_advisory_xact_lock(hashtext('planreview migrations'))"); err == nil {
			err = prepare(ctx, s, riverpgxv5.New(pool), log)
		}
		_ = turn.Rollback()
	}
	if err != nil {
		s.close()
		return nil, fmt.Errorf("cannot open the database at PLANREVIEW_DATABASE_URL: %w", err)
	}
	return s, nil
}

func prepare[Tx any](ctx context.Context, s *store, driver riverdriver.Driver[Tx], log *slog.Logger) error {
	s.newQueue = func(config *river.Config) (queue, error) { return river.NewClient(driver, config) }
	migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Logger: log})
	if err != nil {
		return err
	}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return err
	}
	return s.migrate(ctx)
}

func (s *store) migrate(ctx context.Context) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if _, err := tx.ExecContext(ctx, "CREATE TABLE IF NOT EXISTS planreview_migration (version BIGINT PRIMARY KEY)"); err != nil {
		return err
	}
	var version int
	if err := tx.QueryRowContext(ctx, "SELECT coalesce(max(version), 0) FROM planreview_migration").Scan(&version); err != nil {
		return err
	}
	for ; version < len(migrations); version++ {
		if _, err := tx.ExecContext(ctx, migrations[version]); err != nil {
			return fmt.Errorf("migration %d: %w", version+1, err)
		}
		if _, err := tx.ExecContext(ctx, "INSERT INTO planreview_migration VALUES ($1)", version+1); err != nil {
			return err
		}
	}
	return tx.Commit()
}

// exec runs a statement and returns the number of rows that it changed.
func (s *store) exec(ctx context.Context, statement string, args ...any) (int64, error) {
	result, err := s.db.ExecContext(ctx, s.dialect.Replace(statement), args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (s *store) row(ctx context.Context, query string, args ...any) *sql.Row {
	return s.db.QueryRowContext(ctx, s.dialect.Replace(query), args...)
}
