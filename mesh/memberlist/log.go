package memberlist

import (
	"log/slog"
	"sync"
	"time"
)

const warnEvery = time.Minute

// faultLog warns of a fault that lasts only now and then, as it may show with every packet.
type faultLog struct {
	logger *slog.Logger

	mu       sync.Mutex
	warnedAt map[fault]time.Time
}

type fault struct{ message, subject string }

// warn tells faults apart by their message and subject, neither of which a stranger may choose.
func (l *faultLog) warn(message, subject string, args ...any) {
	if l.isDue(fault{message, subject}) {
		l.logger.Warn(message, args...)
	}
}

func (l *faultLog) isDue(f fault) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.warnedAt[f]) < warnEvery {
		return false
	}
	l.warnedAt[f] = time.Now()
	return true
}
