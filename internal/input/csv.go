package input

import (
	"cmp"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/hmmd/hmmd/internal/covariate"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/input/sheet"
	"github.com/hmmd/hmmd/internal/series"
	"github.com/hmmd/hmmd/internal/timeline"
)

// csvReader fills a table from the rows of a sheet.
type csvReader struct {
	*table
	*File
	sheet  *sheet.Sheet
	source *sheet.Rows

	read         []int // the positions that the table's columns come from: the responses, and then the covariates
	covariates   []covariate.Column
	lines        []int32 // of each row
	grouping     grouping
	times        *timeline.Reader // nil unless the rows have times that matter
	dateOrder    string           // as the column settled it
	known        *labelList       // nil unless there is a column of labels to read
	order        *series.FileOrder
	label        []byte // the latest row's
	labelReserve int    // bytes that are reserved for labels to come
}

func (f *File) openSheet(text []byte) (*sheet.Sheet, error) {
	if f.whole != nil {
		return f.whole.Of(f.part), nil
	}
	return sheet.Open(text, f.Options)
}

func (f *File) readCSV(text []byte, t *table) (*series.Data, error) {
	s, err := f.openSheet(text)
	if err != nil {
		return nil, err
	}
	r := csvReader{table: t, File: f, sheet: s, source: s.Rows()}
	if err := r.prepare(); err != nil {
		return nil, err
	}
	var fileRows int
	err = r.onPool(len(text), func() error {
		if err := r.readRows(); !errors.Is(err, io.EOF) {
			return err
		}
		fileRows = r.rows
		return r.layOut()
	})
	if err != nil {
		return nil, err
	}
	return r.finish(fileRows)
}

func (r *csvReader) prepare() error {
	s := r.sheet
	rows := min(s.MaxRows(), r.limits.Cells)
	r.symbolic = s.Symbolic
	if !r.SkipValues {
		r.read = s.Chosen
	}
	if r.mixed != nil && r.read != nil && len(r.read) != len(r.mixed) {
		return s.CheckChoice() // before any row is read, or the error would name a cell and not the choice of columns
	}
	if err := r.prepareCovariates(); err != nil {
		return err
	}
	bytes, labelled := 4*rows, r.KeepTimes && s.Index != nil
	if s.Group >= 0 && r.BlankLines != "" {
		return fault.Errorf(fault.InvalidField, "group and blank_lines=separate each say where sequences end; send an empty value for one")
	}
	if s.Group >= 0 || r.BlankLines != "" {
		bytes += groupingBytes * rows
	}
	timed := s.Time.Positions != nil && (r.Order != series.InFile || r.TimeStep != "" && r.TimeStep != "none" || slices.ContainsFunc(s.Covariates, s.IsCalendarTime))
	if timed {
		bytes += timeline.RowBytes * rows
	} else if s.Time.Positions == nil && r.TimeStep != "" && r.TimeStep != "none" && !r.rememberedStep {
		return fault.Errorf(fault.InvalidField, "time_step needs the rows' times, and no column of them was found; name one in index")
	}
	if labelled {
		bytes += 16 * rows
	}
	if err := r.memory.Grow(bytes); err != nil {
		return err
	}
	if err := cmp.Or(r.prepareLabels(rows), r.prepareBins(rows)); err != nil {
		return err
	}
	r.lines = make([]int32, 0, rows)
	if timed {
		r.times = s.Time.NewReader(rows)
	}
	if labelled {
		r.Found.Times = make([]string, 0, rows)
	}
	for i := 0; r.Survey && i < len(s.Columns); i++ {
		r.Found.Columns = append(r.Found.Columns, ColumnSummary{})
	}
	if len(r.read) == 0 {
		return nil
	}
	return r.open(len(r.read), rows)
}

// readRows ends with io.EOF if all is well.
func (r *csvReader) readRows() error {
	for {
		r.worker.PollAt(r.rows)
		if err := r.source.Next(); err != nil {
			return err
		}
		if err := r.row(r.source.Cells); err != nil {
			return err
		}
		r.rows, r.lines = r.rows+1, append(r.lines, int32(r.source.Line))
	}
}

func (r *csvReader) row(cells []string) error {
	s := r.sheet
	if err := r.beginRow(); err != nil {
		return err
	}
	if s.Group >= 0 && cells[s.Group] == "" {
		return r.fault(s.Group, "is empty, so group gives the row no sequence")
	}
	if err := r.addToGroup(cells); err != nil {
		return err
	}
	if r.times != nil {
		s.AddTime(r.times, &s.Time, cells)
	}
	for column, position := range r.read {
		if err := r.cell(column, position, cells[position]); err != nil {
			return err
		}
	}
	for position := range r.Found.Columns {
		r.Found.Columns[position].add(cells[position], s, position)
	}
	if r.known != nil {
		if err := r.addKnownState(cells[s.Labels]); err != nil {
			return err
		}
	}
	if r.Found.Bins != nil {
		if err := r.addBin(cells); err != nil {
			return err
		}
	}
	if r.Found.Times != nil {
		return r.addLabel(cells)
	}
	return nil
}

// addToGroup gives a row its sequence, if a column or empty lines part the rows.
func (r *csvReader) addToGroup(cells []string) error {
	switch s := r.sheet; {
	case s.Group >= 0:
		return r.grouping.add(s.Symbol(cells[s.Group]), r.table)
	case r.BlankLines != "":
		return r.grouping.addUnnamed(r.source.Parted, r.table)
	}
	return nil
}

func (r *csvReader) cell(column, position int, cell string) error {
	switch {
	case !r.holdsSymbols(column):
		x, ok := r.sheet.Number(cell, position)
		r.set(column, x)
		if !ok {
			return r.notNumber(column, position, cell)
		}
	case r.sheet.Missing(cell):
		r.set(column, math.NaN())
	case len(cell) > maxToken:
		return r.fault(position, "is too long for a symbol")
	default:
		return r.setSymbol(column, []byte(r.sheet.Symbol(cell)))
	}
	return nil
}

// addLabel reserves in batches, since a reservation takes a lock.
func (r *csvReader) addLabel(cells []string) error {
	const batch = 64 << 10
	r.label = r.sheet.AppendLabel(r.label[:0], cells)
	r.Found.Times = append(r.Found.Times, string(r.label))
	r.labelReserve -= len(r.label) + 8
	if r.labelReserve >= 0 {
		return nil
	}
	needed := batch - r.labelReserve
	r.labelReserve = batch
	return r.memory.Grow(needed)
}

// fault reports a bad cell. It numbers rows from the top of the table, since the sequences are not yet known.
func (r *csvReader) fault(position int, problem string) error {
	return fault.Errorf(fault.InvalidData, "line %d (row %d), %s: %s", r.source.Line, r.rows, r.sheet.Title(position), problem)
}

func (r *csvReader) finish(fileRows int) (*series.Data, error) {
	s := r.sheet
	all := r.data()
	s.DropEmpty(func(position int) bool {
		if r.SkipValues {
			return r.Found.Columns[position].Missing == fileRows
		}
		return !slices.ContainsFunc(all.Columns[slices.Index(r.read, position)].Values, func(x float64) bool { return !math.IsNaN(x) })
	})
	data := &series.Data{Ends: all.Ends, Origin: &series.Origin{Lines: r.lines}, Order: r.order}
	responses := len(r.read) - len(r.covariates)
	for i, column := range all.Columns[responses:] {
		data.Covariates = append(data.Covariates, series.Covariate{Name: r.covariates[i].Name, Column: column, Time: r.holdsTimes(i)})
	}
	for column, position := range r.read[:responses] {
		if slices.Contains(s.Chosen, position) {
			data.Columns, data.Origin.Columns = append(data.Columns, all.Columns[column]), append(data.Origin.Columns, s.Title(position))
		}
	}
	found := r.Found
	found.Names, found.UsualIndex = r.grouping.names, s.UsualIndex(found.TimeColumns != nil)
	if r.known != nil {
		found.labels = &Labels{Rows: r.known.rows, Names: r.known.names.symbols, InColumn: true}
	}
	found.Recipe, found.Dialect, found.Symbolic, found.Chosen, found.Warnings = r.remember(s.Recipe()), s.Dialect, s.Symbolic, s.Chosen, s.Warnings
	for position := range found.Columns {
		found.Columns[position].Column = s.Columns[position]
	}
	if r.SkipValues {
		return data, nil
	}
	if err := s.CheckChoice(); err != nil {
		return nil, err
	}
	for _, column := range data.Columns {
		found.Warnings = append(found.Warnings, warnOfSimilarSymbols(column.Symbols, "symbols")...)
	}
	found.Warnings = append(found.Warnings, warnOfSimilarSymbols(found.Names, "sequences")...)
	return data, nil
}

// arrange moves each of the file's rows to its place, after any missing rows that a hole puts before it.
// Every list that has an entry for each row is moved here.
func (r *csvReader) arrange(l *layout) error {
	places, ends := make([]int32, r.rows), make([]int, len(l.sequences))
	rows, moved := 0, false
	for i, sequence := range l.sequences {
		for _, row := range sequence {
			if l.holes != nil {
				rows += int(l.holes[row])
			}
			places[row], moved = int32(rows), moved || rows != int(row)
			rows++
		}
		ends[i] = rows
	}
	r.ends = ends
	if !moved {
		return nil
	}
	if err := r.memory.Grow(r.movedRowBytes() * rows); err != nil {
		return err
	}
	cells, err := cellPool.get(r.width*rows, r.memory)
	if err != nil {
		return err
	}
	err = r.onPool(len(cells), func() error { // holes can make much of a small file
		for i := range r.width {
			r.worker.Poll()
			series.Scatter(cells[i*rows:][:rows], r.column(i)[:r.rows], places, math.NaN())
		}
		return nil
	})
	if err != nil {
		return err
	}
	cellPool.put(r.cells, r.memory)
	r.cells, r.rows, r.room = cells, rows, rows
	r.order = series.NewFileOrder(places, ends)
	r.lines = arranged(r, r.lines, 0)
	r.Found.Times = arranged(r, r.Found.Times, "")
	r.Found.Bins = arranged(r, r.Found.Bins, series.Bin{})
	if r.known != nil {
		r.known.rows = arranged(r, r.known.rows, series.Unlabelled)
	}
	return nil
}

// movedRowBytes is what moving a row takes beside its cells: new lists, and what a reply needs to undo the move.
func (r *csvReader) movedRowBytes() int {
	if r.KeepTimes {
		return 56
	}
	return 24
}

// arranged moves a list that has an entry for each of the file's rows, or is nil. Rows that holes added get fill.
func arranged[T any](r *csvReader, values []T, fill T) []T {
	if values == nil {
		return nil
	}
	return series.Scatter(make([]T, r.rows), values, r.order.Places, fill)
}
