package dataset

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/frugal-wf/frugal/internal/npy"
	"github.com/frugal-wf/frugal/internal/pickle"
)

// readLabels returns a site for each row of names, numbers or one-hot vectors. A row without a label gives "".
func readLabels(ctx context.Context, m member) ([]string, error) {
	value, err := m.decode()
	if err != nil {
		return nil, err
	}
	if array, ok := value.Array(); ok {
		if array.Count() == 0 && array.Len() > 0 {
			return nil, fmt.Errorf("an array of shape %v holds no labels", array.Shape)
		}
		if array.Count() == array.Len() {
			return arrayLabels(array)
		}
	}
	if items, ok := value.Items(); ok && len(items) > 0 {
		if _, isLabel, _ := itemLabel(items[0]); isLabel {
			return listLabels(items)
		}
	}
	rows, err := newTable(ctx, value, m.maxValues)
	if err != nil {
		return nil, err
	}
	var labels []string
	err = rows.each(func(row []float64) error {
		label, err := oneHotLabel(row)
		labels = append(labels, label)
		return err
	})
	return labels, err
}

func arrayLabels(array *npy.Array) ([]string, error) {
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

func listLabels(items []pickle.Value) ([]string, error) {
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
	if row, _ := item.Items(); len(row) == 1 {
		item = row[0]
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
	if !whole(number) {
		return "", fmt.Errorf("the label %v is not a whole number", number)
	}
	return textLabel(strconv.FormatInt(int64(number), 10)), nil
}

// oneHotLabel takes a row without its trailing zeros.
func oneHotLabel(row []float64) (string, error) {
	if i := slices.IndexFunc(row, func(x float64) bool { return x != 0 && x != 1 }); i >= 0 {
		return "", fmt.Errorf("column %d is %v, but a one-hot label holds only 0 and 1", i, row[i])
	}
	switch sites := count(row, 1); sites {
	case 0:
		return "", nil
	case 1:
		return strconv.Itoa(len(row) - 1), nil
	default:
		return "", fmt.Errorf("labelled with %d sites at once; multi-tab sets are not supported", sites)
	}
}
