package table

import (
	"encoding/json"
	"strings"
	"testing"
)

// FuzzJSONLines holds a line, after one whose layout it may share, to what package json makes of it.
func FuzzJSONLines(f *testing.F) {
	const first = `{"a":"x","b":1,"c":true}`
	for _, line := range []string{
		first, `{"a":"y"}`, `{"a":"y","b":01}`, `{"a":"y","b":1.5e3}`, `{"a":"y","b":2,"c":null}x`, `{"a":"y","b":}`, `{"a":"y`, `{"a":"\"\u00e9","b":[1,{"a":"}"}]}`,
		`{ "b" : -2 , "a" : " y " }`, `{"a":"y","b":2,"c":truer}`, `{"a":"y","b":2,"c":false,"a":"z"}`, `{}`, `[1]`, `{"a":"y",}`,
	} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		line = string(trimLine([]byte(strings.ToValidUTF8(line, ""))))
		if strings.ContainsFunc(line, func(r rune) bool { return r < ' ' || r == '\ufeff' }) || noObject.MatchString(line) {
			return
		}
		rows, mistake := New(strings.NewReader(first+"\n"+line), nil)
		if mistake != nil {
			t.Fatal(mistake)
		}
		rows.KeepSpaces()
		columns := map[string]int{}
		for column, key := range rows.Header {
			if key == "a" || key == "b" {
				rows.Ask(column)
				columns[key] = column
			}
		}
		_, _ = rows.Next()
		cells, mistake := rows.Next()
		var members map[string]json.RawMessage
		if isValid := json.Unmarshal([]byte(line), &members) == nil && members != nil; isValid != (mistake == nil) {
			t.Fatalf("it is valid: %t, but the mistake is %v", isValid, mistake)
		}
		for key, column := range columns {
			var want string
			if json.Unmarshal(members[key], &want) != nil {
				want = string(members[key])
			}
			if mistake == nil && cells[column] != want {
				t.Errorf("%s is %q, want %q", key, cells[column], want)
			}
		}
	})
}
