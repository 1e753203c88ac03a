package keylist

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// layout says where in a table the ids are.
type layout struct {
	// headings is the zero row when there are none.
	headings row
	columns  []int
	width    int
}

func findLayout(head []row, options Options) (layout, error) {
	var numbers []int
	for _, column := range options.Columns {
		if number, err := strconv.Atoi(column); err == nil && number > 0 {
			numbers = append(numbers, number-1)
		}
	}
	if len(numbers) < len(options.Columns) {
		return layoutByName(head, options.Columns)
	}
	first := head[0]
	shape := layout{columns: numbers, width: widest(head).width()}
	if len(numbers) == 0 {
		// A lone column need not be the first.
		shape.columns, shape.width = []int{first.width() - 1}, first.width()
		for _, r := range head {
			if r.filled() > 1 {
				return shape, r.errorf("it has several columns (%s); name the one that holds the ids with --column%s", r, orPlain)
			}
		}
	}
	var err error
	switch {
	case options.Header == nil:
		shape.headings, err = findHeadings(head, shape.columns[0])
	case *options.Header:
		shape.headings = first
	}
	return shape, err
}

// findHeadings returns the row whose cell is plainly a heading, with nothing above it but a title. Without one, the
// first cell must plainly be an id.
func findHeadings(head []row, column int) (row, error) {
	for _, r := range head {
		if isHeading(r.cell(column)) {
			return r, nil
		}
		if !hasSpace(r.cell(column)) || hasSpace(head[len(head)-1].cell(column)) {
			break
		}
	}
	if first := head[0].cell(column); len(head) > 1 && !isID(first, head[1].cell(column), head[len(head)-1].cell(column)) {
		return row{}, head[0].errorf("%s could be a heading or an id; say which with --header or --no-header", quote(first))
	}
	return row{}, nil
}

// layoutByName takes the first row that has all the names for the headings, and those above it for a title.
func layoutByName(head []row, names []string) (layout, error) {
	for _, r := range head {
		shape := layout{headings: r, width: r.width()}
		for _, name := range names {
			named := func(cell string) bool { return sameHeading(cell, name) }
			column := slices.IndexFunc(r.cells, named)
			if column < 0 {
				break
			}
			if slices.ContainsFunc(r.cells[column+1:], named) {
				return shape, r.errorf("two columns are named %s; give --column the number of one", quote(name))
			}
			shape.columns = append(shape.columns, column)
		}
		if len(shape.columns) == len(names) {
			return shape, nil
		}
	}
	return layout{}, fmt.Errorf("no row has the heading %s; line %d has %s; give --column one of those, or a number from 1",
		strings.Join(names, " and "), widest(head).line, widest(head))
}

func widest(rows []row) row {
	return slices.MaxFunc(rows, func(a, b row) int { return a.width() - b.width() })
}
