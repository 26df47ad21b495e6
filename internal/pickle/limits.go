package pickle

import "fmt"

// The limits on a pickle's objects, each of which costs a byte in the file and up to a hundred in memory.
const (
	maxNesting    = 100
	maxContainers = 4_000_000
	// maxLoose is how many instructions in a row may leave their objects on the stack. Python stores them every 1,000.
	maxLoose = 4_000_000
)

// usage counts a pickle's instructions against the limits before any is carried out.
type usage struct{ nesting, containers, loose int }

func (u *usage) count(opcode byte) error {
	switch opcode {
	case opMark:
		u.nesting++
	case ']', '}', 0x8f: // EMPTY_LIST, EMPTY_DICT, EMPTY_SET
		u.containers++
	case 'l', 'd': // LIST, DICT
		u.containers++
		u.nesting--
	case 't', '1', 'i', 'o', 0x91: // TUPLE, POP_MARK, INST, OBJ, FROZENSET
		u.nesting--
	case opAppends, 'u', 0x90: // SETITEMS, ADDITEMS
		u.nesting--
		u.loose = 0
	case opAppend, 's', 'R': // SETITEM, REDUCE
		u.loose = 0
	}
	u.loose++
	switch {
	case u.nesting > maxNesting:
		return fmt.Errorf("its objects are nested deeper than the limit of %d", maxNesting)
	case u.containers > maxContainers:
		return fmt.Errorf("it holds more than the limit of %d lists and dicts", maxContainers)
	case u.loose > maxLoose:
		return fmt.Errorf("it makes more than the limit of %d objects without storing one", maxLoose)
	}
	return nil
}
