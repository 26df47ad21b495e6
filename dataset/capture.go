package dataset

import (
	"io"

	"github.com/frugal-wf/frugal/internal/capture"
)

func (r Reader) parseCapture(content io.Reader) (parsed, error) {
	packets := r.Level == Packets
	result, err := capture.Read(content, capture.Options{Packets: packets, Guards: r.Guards, DropSendmes: r.DropSendmes})
	if err != nil {
		return parsed{}, err
	}
	var cells events
	for _, burst := range result.Bursts {
		at := burst.Time.Sub(result.Bursts[0].Time).Nanoseconds()
		if err := cells.add(event{at, int32(burst.Count), directionIf(burst.Outgoing), false}); err != nil {
			return parsed{}, err
		}
	}
	return parsed{traces: Set{cells.trace()}, values: magnitudes{sizes: packets, packets: packets}, remarks: result.Remarks}, nil
}
