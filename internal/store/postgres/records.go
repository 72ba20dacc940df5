package postgres

import (
	"cmp"
	"context"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/hmmd/hmmd/internal/budget"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/store/record"
)

// readRecord fetches and decodes the whole of a job or a model of the caller's, within the budget.
// Beside it, it reads any further columns, listed each after a comma, into some targets.
func readRecord[T any](ctx context.Context, b *Backend, table string, id uuid.UUID, decode func([]byte, *budget.Reservation) (record.Unbuilt[T], error),
	columns string, into ...any,
) (T, error) {
	var size int // 0 until it is known
	return record.Read(ctx, b.reader, func(maxBytes int, memory *budget.Reservation) (record.Unbuilt[T], error) {
		if size > maxBytes {
			return nil, record.ErrLarge
		}
		buffer := size // the connection's copy; a small record comes unreserved with its size, to save a round trip
		if err := memory.Grow(size + buffer); err != nil {
			return nil, err
		}
		var encoded []byte
		err := b.scan(ctx, "SELECT length(record), CASE WHEN length(record) <= $2::bigint THEN record END"+columns+" FROM "+table+" WHERE id = $1 AND owner = $3",
			[]any{id, maxBytes, job.Owner(ctx)}, append([]any{&size, &encoded}, into...)...)
		if err != nil {
			return nil, err
		}
		if size > maxBytes {
			return nil, record.ErrLarge
		}
		memory.Shrink(buffer)
		return decode(encoded, memory)
	})
}

// list returns a page of summaries in the order of their ids. The query must order by id, newest first, and take
// an upper bound on the id, a limit, and then args.
func list[Row, T any](ctx context.Context, b *Backend, page job.Page, decode func(Row) (uuid.UUID, T, error), sql string, args ...any) ([]T, error) {
	return listBefore(ctx, b, cmp.Or(page.Before, uuid.Max), page.Limit, decode, sql, args...)
}

// listBefore is list in the order of any key. It reads on past summaries that are damaged, since a short page would end the list.
func listBefore[Key, Row, T any](ctx context.Context, b *Backend, before Key, limit int, decode func(Row) (Key, T, error), sql string, args ...any) (all []T, _ error) {
	for len(all) < limit {
		wanted := limit - len(all)
		rows, err := collect(ctx, b.Database, pgx.RowToStructByPos[Row], sql, append([]any{before, wanted}, args...)...)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			key, summary, err := decode(row)
			before = key
			if err != nil {
				b.config.Log.Warn("a list leaves out a damaged record", "id", key, "error", err)
				continue
			}
			all = append(all, summary)
		}
		if len(rows) < wanted {
			break
		}
	}
	return all, nil
}

func encodeJobSummary(state record.Job) ([]byte, error) {
	state.DropResults()
	return record.EncodeJob(state)
}

// summariseAll gives summaries to the ended jobs and the models that were stored without them.
func summariseAll(ctx context.Context, tx pgx.Tx) error {
	if err := summarise(ctx, tx, "jobs", "finished IS NOT NULL", record.DecodeJobSummary, encodeJobSummary); err != nil {
		return err
	}
	return summarise(ctx, tx, "models", "true", record.DecodeModelSummary, record.EncodeModelSummary)
}

// summarise holds one record at a time. One that is damaged gets an empty summary.
func summarise[T any](ctx context.Context, tx pgx.Tx, table, condition string, decode func([]byte) (T, error), encode func(T) ([]byte, error)) error {
	rows, _ := tx.Query(ctx, "SELECT id FROM "+table+" WHERE "+condition) // the rows carry the error
	ids, err := pgx.CollectRows(rows, pgx.RowTo[uuid.UUID])
	if err != nil {
		return err
	}
	for _, id := range ids {
		var whole []byte
		if err := tx.QueryRow(ctx, "SELECT record FROM "+table+" WHERE id = $1", id).Scan(&whole); err != nil {
			return err
		}
		encoded := []byte{}
		if summary, unreadable := decode(whole); unreadable == nil {
			encoded, err = encode(summary)
		}
		if err == nil {
			_, err = tx.Exec(ctx, "UPDATE "+table+" SET summary = $2 WHERE id = $1", id, encoded)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
