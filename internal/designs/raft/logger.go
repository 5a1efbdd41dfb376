package raft

import "fmt"

// silence is the library's logger. It drops every line but those that end the process.
type silence struct{}

func (silence) Debug(...any)            {}
func (silence) Debugf(string, ...any)   {}
func (silence) Info(...any)             {}
func (silence) Infof(string, ...any)    {}
func (silence) Warning(...any)          {}
func (silence) Warningf(string, ...any) {}
func (silence) Error(...any)            {}
func (silence) Errorf(string, ...any)   {}

func (s silence) Fatal(args ...any)                 { s.Panic(args...) }
func (s silence) Fatalf(format string, args ...any) { s.Panicf(format, args...) }
func (silence) Panic(args ...any)                   { panic(fmt.Sprint(args...)) }
func (silence) Panicf(format string, args ...any)   { panic(fmt.Sprintf(format, args...)) }
