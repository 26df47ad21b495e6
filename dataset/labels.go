package dataset

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/frugal-wf/frugal/internal/npy"
	"github.com/frugal-wf/frugal/internal/pickle"
)

// labels has a site for each row, or "" for a row without one.
type labels struct {
	sites []string
	// tabColumns is the width of the rows if any of them marks several sites, and otherwise 0.
	tabColumns int
}

// readLabels reads rows of names, numbers, or one-hot or multi-hot vectors.
func readLabels(ctx context.Context, m member) (l labels, err error) {
	value, err := m.decode()
	if err != nil {
		return labels{}, err
	}
	if array, ok := value.Array(); ok {
		if array.Count() == 0 && array.Len() > 0 {
			return labels{}, fmt.Errorf("an array of shape %v holds no labels", array.Shape)
		}
		if array.Count() == array.Len() {
			l.sites, err = arrayLabels(array)
			return l, err
		}
	}
	if first, ok := value.First(); ok {
		if _, isLabel, _ := itemLabel(first); isLabel {
			l.sites, err = listLabels(value)
			return l, err
		}
	}
	rows, err := newTable(ctx, value, m.maxValues)
	if err != nil {
		return labels{}, err
	}
	err = rows.each(func(r *row) error {
		marked, err := hotColumns(r.numbers())
		if len(marked) > 1 {
			l.tabColumns = int(rows.values) / rows.len
		}
		l.sites = append(l.sites, strings.Join(marked, "+"))
		return err
	})
	return l, err
}

func arrayLabels(array *npy.Array) ([]string, error) {
	const maxLabelBytes = 4 * 4096
	if err := checkShape(array.Len(), array.Count()); err != nil {
		return nil, err
	}
	if array.DType.Size > maxLabelBytes {
		return nil, fmt.Errorf("it declares labels of %d bytes, and the limit is %d", array.DType.Size, maxLabelBytes)
	}
	var labels []string
	err := array.Rows(func(raw []byte) error {
		if array.DType.IsText() {
			labels = append(labels, textLabel(array.DType.Text(raw)))
			return nil
		}
		label, err := numberLabel(array.DType.Number(raw))
		if err != nil {
			return fmt.Errorf("row %d: %w", len(labels), err)
		}
		labels = append(labels, label)
		return nil
	})
	return labels, err
}

func listLabels(list pickle.Value) ([]string, error) {
	if err := checkShape(list.Len(), 0); err != nil {
		return nil, err
	}
	items, _ := list.Items()
	labels := make([]string, len(items))
	for i, item := range items {
		label, isLabel, err := itemLabel(item)
		if err != nil {
			return nil, fmt.Errorf("row %d: %w", i, err)
		}
		if !isLabel {
			return nil, fmt.Errorf("row %d: the label is neither a name nor a number", i)
		}
		labels[i] = label
	}
	return labels, nil
}

// itemLabel reads a name or a number, alone or as a row of one.
func itemLabel(item pickle.Value) (label string, isLabel bool, err error) {
	if only, ok := item.First(); ok && item.Len() == 1 {
		item = only
	}
	if item.IsNone() {
		return "", true, nil
	}
	if text, ok := item.Text(); ok {
		return textLabel(text), true, nil
	}
	number, ok := item.Number()
	if array, isArray := item.Array(); isArray && array.Count() == 1 {
		labels, err := arrayLabels(array)
		if err != nil {
			return "", true, err
		}
		return labels[0], true, nil
	}
	if !ok {
		return "", false, nil
	}
	label, err = numberLabel(number)
	return label, true, err
}

// textLabel makes -1 mean the same as a name and as a number.
func textLabel(text string) string {
	if text == "-1" {
		return Unmonitored
	}
	return text
}

func numberLabel(number float64) (string, error) {
	if math.IsNaN(number) {
		return "", nil
	}
	if !whole(number) {
		return "", fmt.Errorf("the label %v is not a whole number", number)
	}
	return textLabel(strconv.FormatInt(int64(number), 10)), nil
}

// hotColumns returns the numbers of the columns that hold a 1.
func hotColumns(row []float64) ([]string, error) {
	const maxTabs = 100
	var marked []string
	for i, x := range row {
		switch {
		case x != 0 && x != 1:
			return nil, fmt.Errorf("column %d is %v, but a one-hot label holds only 0 and 1", i, x)
		case x == 0:
		case len(marked) == maxTabs:
			return nil, fmt.Errorf("it marks more than the limit of %d sites", maxTabs)
		default:
			marked = append(marked, strconv.Itoa(i))
		}
	}
	return marked, nil
}
