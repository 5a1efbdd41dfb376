package sim

// AddAnswers is like Add, for the wait for any answer. Tests hold a sweep's own pooling to it.
func (p *LatencyPool) AddAnswers(r *Result) { p.all.Merge(&r.answers) }
