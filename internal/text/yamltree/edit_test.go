package yamltree

import "testing"

// FuzzEdit looks for panics. Whether an edit means what it should is for its caller to read back.
func FuzzEdit(f *testing.F) {
	for _, text := range []string{
		"a: &x {b: 1, c: [*y]}\n", "a: &x # one\n  b: &y |\n    two\nc: *x\nd: *y\n", "{\"a\": {\"b\": 1}, c: }", "a:\n-\n- &x\nb: !!str\n", "? a\n<<: {b: ~}\n",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		e, err := Edit(text)
		if err != nil {
			return
		}
		if got := Plain(e.String()); got != Plain(text) {
			t.Fatalf("with no edit it became %q", got)
		}
		for _, entry := range e.Root.Entries {
			if !e.SetEach(entry.Key.Text, []string{"1"}) && entry.Key.Text != "d" {
				e.Set(entry.Key.Text, "{new: 1}", "")
			}
		}
		e.Set("added", "1", "a")
		if e.String() == text {
			t.Error("the edits changed nothing")
		}
	})
}
