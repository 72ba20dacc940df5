// Package inference holds the algorithms on a model and data, one to a file. Rabiner (1989), "A tutorial on hidden
// Markov models and selected applications in speech recognition", describes the plain ones and gives the notation.
//
// Begin with forward.go and backward.go, which are the recursions as a textbook writes them, in numbers that cannot
// underflow because each has the log of its scale beside it. That is what "log space" means here.
// Filtering, forecasting and the fallback in forward_backward_log.go are built on those.
//
// Nearly all the time of a fit goes to forward_backward_scaled.go, which works in plain probabilities. It cuts the data
// into chunks, runs one in each vector lane, and joins them exactly: by a burn-in if the chain mixes, and otherwise by
// transfer matrices. It adds a tiny floor where a probability could underflow, and bounds the error that this causes.
// If the bound is too large, the pass is done again in log space.
package inference
