package jobs

import "cmp"

// mostWorkers bounds the default, since each job holds its own copy of the traces.
const mostWorkers = 8

// DivideCores says how many of count jobs run side by side, and on how many threads each. Unless wanted is set, it
// prefers more jobs to more threads, which is faster. Count finished jobs too: a thread count can change the last digits
// of a result, so a run that resumes must use the same.
func DivideCores(cores, wanted, count int) (workers, threads int) {
	workers = max(min(cmp.Or(wanted, min(cores, mostWorkers)), count), 1)
	return workers, max(cores/workers, 1)
}
