// Package numeric has the small operations on numbers that many packages need.
package numeric

// Number is a type that the module counts or computes in.
type Number interface {
	int | int32 | int64 | float32 | float64
}

// Convert returns the values in another type.
func Convert[To, From Number](values []From) []To {
	converted := make([]To, len(values))
	for i, value := range values {
		converted[i] = To(value)
	}
	return converted
}

// Finite reports whether no value is NaN or infinite.
func Finite[E float32 | float64](values ...E) bool {
	for _, value := range values {
		if value*0 != 0 {
			return false
		}
	}
	return true
}

// Ratio returns part over whole, or zero if the whole is.
func Ratio[E Number](part, whole E) float64 {
	if whole == 0 {
		return 0
	}
	return float64(part) / float64(whole)
}
