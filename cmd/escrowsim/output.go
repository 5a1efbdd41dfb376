package main

import (
	"encoding/json"
	"io"
	"os"
	"regexp"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/escrowsim/escrowsim/internal/output/terminal"
	"github.com/escrowsim/escrowsim/internal/text/wording"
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

// escapedColour matches the codes with which a Text paints a word, once they have been escaped.
var escapedColour = regexp.MustCompile(`\\x1b(\[1;3\dm\w+)\\x1b(\[0m)`)

func printText(cmd *cobra.Command, text *terminal.Text) error {
	shown := wording.Escaped(text.String())
	if text.Colour {
		shown = escapedColour.ReplaceAllString(shown, "\x1b$1\x1b$2")
	}
	_, err := io.WriteString(cmd.OutOrStdout(), shown)
	return err
}

// escapingWriter keeps the control characters in users' text from a terminal. It is every
// command's stderr, so what draws progress must write to os.Stderr itself.
type escapingWriter struct{ to io.Writer }

func (w escapingWriter) Write(text []byte) (int, error) {
	_, err := io.WriteString(w.to, wording.Escaped(string(text)))
	return len(text), err
}

func printJSON(cmd *cobra.Command, value any) error { return writeJSON(cmd.OutOrStdout(), value) }

func writeJSON(to io.Writer, value any) error {
	encoder := json.NewEncoder(to)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
