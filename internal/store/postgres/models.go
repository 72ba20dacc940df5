package postgres

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/store/record"
)

const (
	insertModelSQL = `
		INSERT INTO models (id, owner, expires, record, summary, name, version, tags)
		VALUES ($1, $2, $3, $4, $5, nullif($6, ''), nullif($7::bigint, 0), $8) ON CONFLICT (id) DO NOTHING`
	namingColumns    = ", coalesce(name, ''), coalesce(version, 0), tags"
	selectSummarySQL = "SELECT id, coalesce(summary, record)" + namingColumns + " FROM models"
)

func modelRow(m job.Model, encoded []byte) ([]any, error) {
	summary, err := record.EncodeModelSummary(m.Summary())
	return []any{m.ID, m.Owner, zeronull.Timestamptz(m.Expires), encoded, summary, m.Name, m.Version, m.Tags}, err
}

// storeModels numbers some models of one owner, of which no two share a name, and stores them whatever the caps on room.
// It deletes the versions that they displace.
func (b *Backend) storeModels(ctx context.Context, tx pgx.Tx, models ...*record.Made) error {
	if err := b.number(ctx, tx, slices.DeleteFunc(slices.Clone(models), func(m *record.Made) bool { return m.Name == "" })); err != nil {
		return err
	}
	var writes pgx.Batch
	for _, m := range models {
		row, err := modelRow(m.Model, m.Encoded)
		if err != nil {
			return err
		}
		writes.Queue(insertModelSQL, row...)
	}
	return tx.SendBatch(ctx, &writes).Close()
}

func (b *Backend) number(ctx context.Context, tx pgx.Tx, named []*record.Made) error {
	if len(named) == 0 {
		return nil
	}
	owner, names := named[0].Owner, make([]string, len(named))
	for i, m := range named {
		names[i] = m.Name
	}
	if err := lockNames(ctx, tx, owner); err != nil {
		return err
	}
	openings, err := b.openVersions(ctx, tx, owner, names...)
	for i, next := range openings {
		if m := named[i]; m.Supersedes != uuid.Nil && m.Supersedes != next.After {
			return job.ErrSuperseded
		}
		named[i].Version = next.Version
	}
	return err
}

func (b *Backend) AddModel(ctx context.Context, given job.Model, lifetime time.Duration) (job.Model, error) {
	given.Owner = job.Owner(ctx)
	made, encoded, err := record.NewModel(record.BuildOn(ctx, b.config.Pool), given, lifetime)
	if err != nil {
		return job.Model{}, err
	}
	m := &record.Made{Model: made, Encoded: encoded}
	err = b.transact(ctx, func(ctx context.Context, tx pgx.Tx) error {
		use, err := lockLoad(ctx, tx, m.Owner, 0)
		if err != nil {
			return err
		}
		if hasRoom, err := b.hasRoom(ctx, tx, use, m.Owner, job.Usage{Models: 1, Bytes: len(encoded)}, m.Name); err != nil || !hasRoom {
			return cmp.Or(err, job.ErrModelsFull)
		}
		return b.storeModels(ctx, tx, m)
	})
	return m.Model, err
}

// Import stores a model from elsewhere with its id, owner, times, name and version, whatever the caps.
// It reports false for one that is there already.
func (d *Database) Import(ctx context.Context, m job.Model) (added bool, err error) {
	encoded, err := record.EncodeModel(m)
	if err != nil {
		return false, err
	}
	row, err := modelRow(m, encoded)
	if err != nil {
		return false, err
	}
	rows, err := d.exec(ctx, insertModelSQL, row...)
	if hasState(err, "23") { // a violation of the index of versions
		return false, fmt.Errorf("model %s is version %d of %q, and the database has another model as that; rename or delete one of them", m.ID, m.Version, m.Name)
	}
	return rows > 0, err
}

func (b *Backend) Model(ctx context.Context, id uuid.UUID) (job.Model, error) {
	m, err := b.models.get(id, func() (job.Model, error) {
		var naming job.Naming
		var version int
		m, err := readRecord(ctx, b, "models", id, record.DecodeModelWithin, namingColumns, &naming.Name, &version, &naming.Tags)
		m.Naming, m.Version = naming, version
		return m, orMissing(err, job.ErrNoModel)
	})
	if err == nil && !m.VisibleTo(job.Owner(ctx)) {
		return job.Model{}, job.ErrNoModel
	}
	return m, err
}

// summaryRow is what selectSummarySQL gives.
type summaryRow struct {
	ID      uuid.UUID
	Summary []byte
	Name    string
	Version int
	Tags    []string
}

func (r summaryRow) decode() (uuid.UUID, job.ModelSummary, error) {
	summary, err := record.DecodeModelSummary(r.Summary)
	summary.Name, summary.Version, summary.Tags = r.Name, r.Version, r.Tags
	return r.ID, summary, err
}

func (r summaryRow) decodeVersion() (int, job.ModelSummary, error) {
	_, summary, err := r.decode()
	return r.Version, summary, err
}

func (b *Backend) Models(ctx context.Context, page job.Page) ([]job.ModelSummary, error) {
	const visible = " models.owner = $3 AND (expires IS NULL OR expires > $4) "
	owner, now := job.Owner(ctx), time.Now()
	switch {
	case page.Name != "":
		return listBefore(ctx, b, cmp.Or(page.BeforeVersion, math.MaxInt), page.Limit, summaryRow.decodeVersion,
			selectSummarySQL+" WHERE"+visible+"AND name = $5 AND version < $1 AND ($6 = '' OR $6 = ANY (tags)) ORDER BY version DESC LIMIT $2",
			owner, now, page.Name, page.Tag)
	case page.Tag != "":
		// The OFFSET keeps the planner from merging the two tables, which would walk through models that lack the tag.
		return list(ctx, b, page, summaryRow.decode,
			"SELECT tagged.* FROM model_tags, LATERAL ("+selectSummarySQL+" WHERE id = model AND"+visible+"OFFSET 0) AS tagged "+
				"WHERE model_tags.owner = $3 AND tag = $5 AND model < $1 ORDER BY model DESC LIMIT $2", owner, now, page.Tag)
	}
	return list(ctx, b, page, summaryRow.decode, selectSummarySQL+" WHERE"+visible+"AND id < $1 ORDER BY id DESC LIMIT $2", owner, now)
}

func (b *Backend) DeleteModel(ctx context.Context, id uuid.UUID) error {
	defer b.models.remove(id) // the caller may be back before the notification is
	rows, err := b.exec(ctx, "DELETE FROM models WHERE id = $1 AND owner = $2 AND (expires IS NULL OR expires > $3)", id, job.Owner(ctx), time.Now())
	if err == nil && rows == 0 {
		return job.ErrNoModel
	}
	return err
}
