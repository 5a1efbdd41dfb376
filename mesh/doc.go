// Package mesh runs escrow counters for real: the replica that escrowsim simulates, on a
// disk and a network. No counter goes below zero, whatever is lost, cut off or crashes.
//
// Each process opens one [Member] of a cluster, with a folder and a [Transport] of its own.
// Every counter exists from the start, with the value 0. A deposit adds to what the member
// that takes it holds. A member spends what it holds without asking another, and fetches
// what it lacks. Every answer is on disk before it is given.
//
// docs/library.md says what is guaranteed and what cannot be known, and docs/server.md how to restore, add and
// remove a member. Package [github.com/escrowsim/escrowsim/mesh/memberlist] is a transport.
package mesh
