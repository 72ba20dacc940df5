package postgres

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/hmmd/hmmd/internal/job"
)

const (
	callTimeout   = 5 * time.Second // after which a silent database counts as unreachable
	retryInterval = 250 * time.Millisecond
)

// A replica that freezes in a transaction must not keep its locks from the others.
const idleLimitSQL = "idle_in_transaction_session_timeout = '5s'"

// Each statement must see what was committed while it, or an earlier one, waited for a lock, whatever the database's default.
const (
	isolationSQL = "BEGIN ISOLATION LEVEL READ COMMITTED"
	beginSQL     = isolationSQL + "; SET LOCAL " + idleLimitSQL
)

// Keys of advisory locks.
const (
	migrationLock = 0x686d6d6400 + iota // "hmmd"
	admissionLock
	sweepLock
)

// namesLock is the first half of a key in two parts, whose second stands for an owner.
const namesLock = 0x686d6d64

// Database is a pool of connections to a database whose schema is up to date.
type Database struct {
	pool    *pgxpool.Pool
	onError func(error) // is told why a call failed with job.ErrStorage
}

func (d *Database) Close() { d.pool.Close() }

// call bounds the time of a use of the database, and turns its failures into those of package job.
func (d *Database) call(ctx context.Context, use func(context.Context) error) error {
	bounded, stop := context.WithTimeout(ctx, callTimeout)
	defer stop()
	switch err := use(bounded); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case isUnreachable(err):
		return fmt.Errorf("%w: %s", job.ErrDatabaseAway, err.Error()) // not wrapped, so that its timeout is not mistaken for the caller's
	case hasState(err, "53"): // insufficient resources
		if d.onError != nil {
			d.onError(err)
		}
		return fmt.Errorf("%w: %w", job.ErrStorage, err)
	default:
		return err
	}
}

func isUnreachable(err error) bool {
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	_, network := errors.AsType[net.Error](err) // which includes a deadline
	return connecting || network || pgconn.SafeToRetry(err) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) ||
		errors.Is(err, pgconn.ErrConnClosed) || // which is not always safe to retry
		hasState(err, "08", "25", "40", "57") // a lost connection, a standby, a deadlock, a shutdown
}

// hasState reports whether the server gave an error of one of some SQLSTATE classes.
func hasState(err error, classes ...string) bool {
	cause, ok := errors.AsType[*pgconn.PgError](err)
	return ok && slices.ContainsFunc(classes, func(class string) bool { return cause.Code[:2] == class })
}

// transient reports whether a call may succeed if it is made again.
func transient(err error) bool {
	return errors.Is(err, job.ErrDatabaseAway) || errors.Is(err, job.ErrStorage)
}

// retry calls try at least once, and again through any outage until ctx ends.
func retry(ctx context.Context, try func() error) error {
	for {
		if err := try(); !transient(err) {
			return err
		}
		if !pause(ctx, retryInterval, nil) {
			return ctx.Err()
		}
	}
}

// pause waits for some time or for a signal, and reports whether ctx goes on.
func pause(ctx context.Context, limit time.Duration, signal <-chan struct{}) bool {
	select {
	case <-ctx.Done():
	case <-signal:
	case <-time.After(limit):
	}
	return ctx.Err() == nil
}

// exec returns the number of rows that a statement affected.
func (d *Database) exec(ctx context.Context, sql string, args ...any) (rows int64, err error) {
	err = d.call(ctx, func(ctx context.Context) error {
		var transaction pgx.Batch // in one round trip
		transaction.Queue(isolationSQL)
		transaction.Queue(sql, args...).Exec(func(tag pgconn.CommandTag) error {
			rows = tag.RowsAffected()
			return nil
		})
		transaction.Queue("COMMIT")
		return d.pool.SendBatch(ctx, &transaction).Close()
	})
	return rows, err
}

// scan reads one row, or fails with pgx.ErrNoRows.
func (d *Database) scan(ctx context.Context, sql string, args []any, into ...any) error {
	return d.call(ctx, func(ctx context.Context) error { return d.pool.QueryRow(ctx, sql, args...).Scan(into...) })
}

func collect[T any](ctx context.Context, d *Database, read pgx.RowToFunc[T], sql string, args ...any) (all []T, err error) {
	err = d.call(ctx, func(ctx context.Context) error {
		rows, _ := d.pool.Query(ctx, sql, args...) // the rows carry the error
		all, err = pgx.CollectRows(rows, read)
		return err
	})
	return all, err
}

func (d *Database) transact(ctx context.Context, use func(context.Context, pgx.Tx) error) error {
	return d.call(ctx, func(ctx context.Context) error {
		return pgx.BeginTxFunc(ctx, d.pool, pgx.TxOptions{BeginQuery: beginSQL}, func(tx pgx.Tx) error { return use(ctx, tx) })
	})
}

// orMissing names what a query did not find.
func orMissing(err, missing error) error {
	if errors.Is(err, pgx.ErrNoRows) {
		return missing
	}
	return err
}
