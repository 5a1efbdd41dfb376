package memberlist

import (
	"log/slog"
	"strings"
	"time"
)

// logWriter passes memberlist's lines on. It complains of every packet that it cannot decrypt,
// so complaints that follow another closely are only for debugging. Its log.Logger serializes the calls.
type logWriter struct {
	logger   *slog.Logger
	warnedAt time.Time
}

func (w *logWriter) Write(line []byte) (int, error) {
	level, text, _ := strings.Cut(strings.TrimSpace(string(line)), " ")
	if (level == "[ERR]" || level == "[WARN]") && time.Since(w.warnedAt) > 10*time.Second {
		w.warnedAt = time.Now()
		w.logger.Warn(text)
	} else {
		w.logger.Debug(text)
	}
	return len(line), nil
}
