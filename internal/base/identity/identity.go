// Package identity is the numbering of identities. Replica r of n starts as
// identity r, and after losing its disk k times it is r + k·n. k is its life.
package identity

import "fmt"

// Of returns the identity of a replica in one of its lives.
func Of[ID ~int](replica, life, replicas int) ID { return ID(replica + life*replicas) }

// Next returns the identity that takes the place of id.
func Next[ID ~int](id ID, replicas int) ID { return Of[ID](int(id), 1, replicas) }

// Replica returns the replica that runs under an identity.
func Replica[ID ~int](id ID, replicas int) int {
	if int(id) < replicas { // as most are, which saves a division
		return int(id)
	}
	return int(id) % replicas
}

// Life returns how many identities its replica had before id.
func Life[ID ~int](id ID, replicas int) int { return int(id) / replicas }

// Name calls a replica's first identity by the replica's name, and its later ones
// "name#2", "name#3" and so on.
func Name[ID ~int](id ID, replicas int, nameOf func(replica int) string) string {
	switch life := Life(id, replicas); {
	case id < 0:
		return fmt.Sprintf("identity %d", id)
	case life == 0:
		return nameOf(int(id))
	default:
		return fmt.Sprintf("%s#%d", nameOf(Replica(id, replicas)), life+1)
	}
}
