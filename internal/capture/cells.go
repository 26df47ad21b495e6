package capture

import "slices"

// A cell has 514 bytes since version 4 of Tor's link protocol, and 512 before.
const (
	cellBytes    = 514
	oldCellBytes = 512
)

// framing is how cells lie in TLS records.
type framing struct {
	// overhead is what encryption adds to a record.
	overhead, cell int
}

// framings has AES-GCM in TLS 1.2, any cipher in TLS 1.3, and ChaCha20 in TLS 1.2.
var framings = []framing{{24, cellBytes}, {17, cellBytes}, {16, cellBytes}, {24, oldCellBytes}}

// fits reports whether a record holds whole cells.
func (f framing) fits(size int) bool { return size > f.overhead && (size-f.overhead)%f.cell == 0 }

// framingOf returns the framing under which most records hold whole cells. It reports false for the block ciphers
// of older captures, which pad each record by an unknown amount.
func framingOf(chunks []chunk) (framing, bool) {
	const blockBytes = 16
	votes, records, padded := make([]int, len(framings)), 0, 0
	for _, c := range chunks {
		if !c.isRecord {
			continue
		}
		if records++; c.size%blockBytes == 0 {
			padded++
		}
		for i, f := range framings {
			if f.fits(c.size) {
				votes[i]++
			}
		}
	}
	most := slices.Max(votes)
	return framings[slices.Index(votes, most)], padded < records || most == records
}

// wholeCells returns the number of cells in a segment that has the size of one record of them, or of several records
// of one each. For any other size it returns 0.
func wholeCells(size int) int {
	for _, f := range framings[:3] {
		if lone := recordHeaderBytes + f.overhead + f.cell; size%lone == 0 {
			return size / lone
		}
		if f.fits(size - recordHeaderBytes) {
			return (size - recordHeaderBytes - f.overhead) / f.cell
		}
	}
	return 0
}

// looseCellBytes is a cell's share of a busy stream, in which a record's 22 to 29 extra bytes come once in four cells or so.
const looseCellBytes = 520

// addCells counts the cells of one connection. Cells straddle records, so what is left of one is carried to the next.
func (r *Result) addCells(streams [2]stream) {
	chunks := [2][]chunk{streams[0].chunks(), streams[1].chunks()}
	f, exact := framingOf(slices.Concat(chunks[0], chunks[1]))
	for i, s := range streams {
		carried, looseCarried := 0, 0
		for _, c := range chunks[i] {
			var cells int
			switch {
			case !c.isRecord:
				r.remark("cells are estimated from the sizes of segments where no TLS record could be read")
				if cells = wholeCells(c.size); cells == 0 {
					looseCarried += c.size
					cells, looseCarried = looseCarried/looseCellBytes, looseCarried%looseCellBytes
				}
			case exact:
				carried += max(c.size-f.overhead, 0)
				cells, carried = carried/f.cell, carried%f.cell
			default:
				cells = c.size / oldCellBytes
			}
			if cells > 0 {
				r.Bursts = append(r.Bursts, s.burst(c.last, cells))
			}
		}
	}
}

// dropSendmes follows Panchenko and others (NDSS 2016): once 45 cells have come in, the next outgoing one is taken
// for the SENDME that acknowledges 50.
func dropSendmes(bursts []Burst) {
	const due, acknowledged = 45, 50
	incoming := 0
	for i := range bursts {
		b := &bursts[i]
		if !b.Outgoing {
			incoming += b.Count
		}
		for b.Outgoing && b.Count > 0 && incoming >= due {
			b.Count--
			incoming -= acknowledged
		}
	}
}
