package fit

// DelegateEverything makes even the least work worth a task, until restore is called.
func DelegateEverything() (restore func()) {
	before := shortestTask
	shortestTask = 0
	return func() { shortestTask = before }
}
