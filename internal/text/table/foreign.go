package table

import (
	"regexp"

	"github.com/escrowsim/escrowsim/internal/text/wording"
)

// sampleBytes is enough of a file's start to tell its kind.
const sampleBytes = 4096

// foreignKinds is the text that people take for tables.
var foreignKinds = []struct {
	start        *regexp.Regexp
	name, remedy string
}{
	{
		regexp.MustCompile(`^\s*\S+ .*\[\d\d/\w{3}/\d{4}(:\d\d){3} [-+]\d{4}\] `), "a web server's log",
		`make a table of its times, as with awk -F'[][]' 'BEGIN {print "time"} {print $2}' access.log > orders.csv, or have the server log JSON lines`,
	},
	{
		regexp.MustCompile(`^#(Software|Version): |^(https?|h2|wss?|grpcs) \d{4}-\d\d-\d\dT`), "a web server's log",
		"export its fields as CSV with a header, or have the server log JSON lines",
	},
	{regexp.MustCompile(`^\s*\[\s*[{\[]`), "a JSON array", "write one object on each line, as jq -c '.[]' does"},
	{regexp.MustCompile(`^\s*<[?!a-zA-Z]`), "HTML or XML", "open it in a spreadsheet, and save it as CSV"},
}

func foreign(head []byte) *wording.Mistake {
	for _, kind := range foreignKinds {
		if kind.start.Match(head[:min(len(head), sampleBytes)]) {
			return wording.Wrong("this is "+kind.name+", not a table", kind.remedy)
		}
	}
	return nil
}
