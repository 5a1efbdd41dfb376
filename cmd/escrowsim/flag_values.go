package main

import (
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/escrowsim/escrowsim/internal/text/quantity"
)

// readAsTyped has a flag read its value as people type it, and say so in their words if it cannot.
func readAsTyped(flag *pflag.Flag) {
	switch flag.Value.Type() {
	case "int", "int64", "uint64":
		flag.Value = wholeFlag{flag.Value}
	case "bool":
		flag.Value = switchFlag{flag.Value}
	}
}

// wholeFlag reads an integer as scenarios spell numbers, or in hex after 0x.
// Left to itself, the flag would take 010 for 8, and refuse 1e6.
type wholeFlag struct{ pflag.Value }

func (f wholeFlag) Set(text string) error {
	if value, err := quantity.ParseWhole(text); err == nil {
		text = strconv.FormatInt(value, 10)
	} else if !strings.HasPrefix(text, "0x") {
		text = strings.TrimLeft(text, "0") // a seed may be too large for a scenario
	}
	switch err := f.Value.Set(text); {
	case errors.Is(err, strconv.ErrRange):
		return errors.New("that is too large")
	case err != nil:
		return errors.New("give a whole number that is not below zero, such as 1000, 1_000 or 1e6")
	}
	return nil
}

type switchFlag struct{ pflag.Value }

// IsBoolFlag keeps "(default false)" out of the help.
func (switchFlag) IsBoolFlag() bool { return true }

func (f switchFlag) Set(text string) error {
	if f.Value.Set(text) != nil {
		return errors.New("give true or false, or the flag alone")
	}
	return nil
}
