package transport

import "time"

// Finding page loads.
const (
	// loneGap is the pause after which a single cell is not part of a burst. Tor's idle padding leaves at least 1.5 s.
	loneGap = 1250 * time.Millisecond
	// detectedPause ends a load that has had no burst for so long, and longestPause even one that was announced.
	detectedPause = 3 * time.Second
	longestPause  = 30 * time.Second
	// longestRide is how long a lone cell waits for a dummy whose place it can take. It is less than loneGap.
	longestRide = time.Second
)

// An end may send maxCredit dummies, and earns them back with real cells of either direction. The other end has a say
// in how much this one pads, and must not be able to make it pad for ever.
const (
	maxCredit     = 1 << 16
	creditPerCell = 64
	// startCost stops a client from having the bridge make machines for nothing.
	startCost = 64
)

// Queues, in bytes.
const (
	// A defence sees how many cells wait and may set its rate by that, so a queue must be able to hold seconds of traffic.
	maxQueue = 16384 * PayloadSize
	// Whatever a bridge's other connections do, one may queue minQueue, or its equal part of fairQueue. Beyond that it
	// may queue as much as all of them leave of sharedQueue.
	minQueue    = 32 * PayloadSize
	fairQueue   = 16 << 20
	sharedQueue = 32 << 20
	// maxBacklog is how much may be on its way to a slow link, or to a slow reader, before its source has to wait.
	maxBacklog = 128 * PayloadSize
)

const (
	// The writer waits at pauseOrders runs of unwritten frames. At maxOrders the link is too slow for the defence itself.
	pauseOrders = 1 << 10
	maxOrders   = 1 << 14
	// A link that has been behind for maxBehind gets no more dummies while it owes maxLateDummies, or it would go on
	// padding for long after a download. It stays full without them.
	maxBehind      = 10 * time.Second
	maxLateDummies = 1 << 14

	// One call of the link moves at most so many frames.
	writeFrames = 64
	readFrames  = 28

	handshakeTimeout = 30 * time.Second
	// stallTimeout ends a connection whose link, reader or closing makes no progress.
	stallTimeout = time.Minute
)
