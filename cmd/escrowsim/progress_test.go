package main

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestLongWorkWritesLinesOfProgressToAPipe(t *testing.T) {
	for lasts, want := range map[time.Duration]string{
		4 * time.Second:  "",
		13 * time.Second: "progress: 49% after 5s\nprogress: 49% after 13s\n",
	} {
		synctest.Test(t, func(t *testing.T) {
			var lines strings.Builder
			progress, end := logProgress(&lines, firstProgressLine)
			progress(1, 2)
			time.Sleep(lasts)
			end()
			time.Sleep(time.Hour)
			if lines.String() != want {
				t.Errorf("work of %s wrote %q", lasts, &lines)
			}
		})
	}
}
