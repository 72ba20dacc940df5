package postgres

import (
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/hmmd/hmmd/internal/job"
)

// lockNames keeps an owner's names from gaining versions elsewhere until the transaction ends. One lock for each name
// could exhaust the server's table of locks, when a job stores thousands of models.
func lockNames(ctx context.Context, tx pgx.Tx, owner string) error {
	_, err := tx.Exec(ctx, "SELECT pg_advisory_xact_lock($1, hashtext($2))", namesLock, owner)
	return err
}

// displacedSQL selects the versions that one more would put beyond the cap. It takes an owner, some names, the time and the cap.
const displacedSQL = `
	SELECT id FROM unnest($2::text[]) AS wanted, LATERAL (
		SELECT id FROM models WHERE owner = $1 AND name = wanted AND (expires IS NULL OR expires > $3)
		ORDER BY version DESC OFFSET $4::bigint - 1) AS old`

// opening is the place of a name's next version.
type opening struct {
	Version int
	After   uuid.UUID // the newest version so far, or uuid.Nil
}

// openVersions makes room for one more version of each of some distinct names. It needs the lock on names.
// A version that has expired keeps its number until it is swept.
func (b *Backend) openVersions(ctx context.Context, tx pgx.Tx, owner string, names ...string) (openings []opening, _ error) {
	var batch pgx.Batch
	now := time.Now()
	batch.Queue(`
		SELECT 1 + coalesce((SELECT max(version) FROM models WHERE owner = $1 AND name = wanted), 0),
			coalesce((SELECT id FROM models WHERE owner = $1 AND name = wanted AND (expires IS NULL OR expires > $3) ORDER BY version DESC LIMIT 1), $4)
		FROM unnest($2::text[]) WITH ORDINALITY AS names (wanted, place) ORDER BY place`, owner, names, now, uuid.Nil,
	).Query(func(rows pgx.Rows) (err error) {
		openings, err = pgx.CollectRows(rows, pgx.RowToStructByPos[opening])
		return err
	})
	if b.config.Versions > 0 {
		// This comes before any insertion, so that it locks the rows before their owner's usage, as every deletion does.
		batch.Queue("DELETE FROM models WHERE id = ANY (ARRAY("+displacedSQL+")) RETURNING id", owner, names, now, b.config.Versions).Query(b.uncache)
	}
	err := tx.SendBatch(ctx, &batch).Close()
	return openings, err
}

// uncache drops the models whose ids a deletion returns, since its caller may be back before the notifications are.
func (b *Backend) uncache(deleted pgx.Rows) error {
	var id uuid.UUID
	_, err := pgx.ForEachRow(deleted, []any{&id}, func() error {
		b.models.remove(id)
		return nil
	})
	return err
}

// hasRoom reports whether a load leaves room for some models, which may take the place of old versions of their names.
func (b *Backend) hasRoom(ctx context.Context, tx pgx.Tx, use load, owner string, more job.Usage, names ...string) (bool, error) {
	if fits := b.config.HasRoom(use.own, use.total, more); fits || b.config.Versions == 0 {
		return fits, nil
	}
	var freed job.Usage
	err := tx.QueryRow(ctx, "SELECT count(*), coalesce(sum(length(record)), 0) FROM models WHERE id = ANY (ARRAY("+displacedSQL+"))",
		owner, names, time.Now(), b.config.Versions).Scan(&freed.Models, &freed.Bytes)
	return b.config.HasRoom(use.own, use.total, job.Usage{Models: more.Models - freed.Models, Bytes: more.Bytes - freed.Bytes}), err
}

func (b *Backend) RenameModel(ctx context.Context, id uuid.UUID, change job.Renaming) (summary job.ModelSummary, _ error) {
	defer b.models.remove(id) // the caller may be back before the notification is
	owner := job.Owner(ctx)
	err := b.transact(ctx, func(ctx context.Context, tx pgx.Tx) error {
		if err := lockNames(ctx, tx, owner); err != nil {
			return err
		}
		rows, _ := tx.Query(ctx, selectSummarySQL+" WHERE id = $1 AND owner = $2 AND (expires IS NULL OR expires > $3) FOR UPDATE", id, owner, time.Now())
		old, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[summaryRow]) // the rows carry any error
		if err == nil {
			_, summary, err = old.decode()
		}
		if err != nil {
			return orMissing(err, job.ErrNoModel)
		}
		summary.Naming = change.Apply(summary.Naming)
		if summary.Name == "" {
			summary.Version = 0
		} else if summary.Name != old.Name {
			openings, err := b.openVersions(ctx, tx, owner, summary.Name)
			if err != nil {
				return err
			}
			summary.Version = openings[0].Version
		}
		_, err = tx.Exec(ctx, "UPDATE models SET name = nullif($2, ''), version = nullif($3::bigint, 0), tags = $4 WHERE id = $1",
			id, summary.Name, summary.Version, summary.Tags)
		return err
	})
	return summary, err
}

func (b *Backend) DeleteVersions(ctx context.Context, name string) error {
	owner := job.Owner(ctx)
	return b.transact(ctx, func(ctx context.Context, tx pgx.Tx) error {
		if err := lockNames(ctx, tx, owner); err != nil {
			return err
		}
		deleted, _ := tx.Query(ctx, "DELETE FROM models WHERE owner = $1 AND name = $2 AND (expires IS NULL OR expires > $3) RETURNING id", owner, name, time.Now())
		if err := b.uncache(deleted); err != nil || deleted.CommandTag().RowsAffected() > 0 { // the rows carry any error
			return err
		}
		return job.ErrNoName
	})
}
