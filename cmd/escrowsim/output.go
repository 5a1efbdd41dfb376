package main

import (
	"encoding/json"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/escrowsim/escrowsim/internal/output/terminal"
)

func isTerminal(file *os.File) bool {
	return term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// printResult prints a value as JSON, or else as the text that write makes of it.
func printResult[T any](cmd *cobra.Command, asJSON bool, value T, write func(*terminal.Text, T)) error {
	if asJSON {
		return printJSON(cmd, value)
	}
	text := newText()
	write(text, value)
	return printText(cmd, text)
}

func newText() *terminal.Text {
	return &terminal.Text{Colour: isTerminal(os.Stdout) && os.Getenv("NO_COLOR") == ""}
}

func printText(cmd *cobra.Command, text *terminal.Text) error {
	_, err := io.WriteString(cmd.OutOrStdout(), text.String())
	return err
}

func printJSON(cmd *cobra.Command, value any) error { return writeJSON(cmd.OutOrStdout(), value) }

func writeJSON(to io.Writer, value any) error {
	encoder := json.NewEncoder(to)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
