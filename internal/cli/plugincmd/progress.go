package plugincmd

import (
	"io"
	"sync"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
)

// progress is a bar that appears with the first download and goes with the last.
type progress struct {
	out  io.Writer
	mu   sync.Mutex
	bars *mpb.Progress
	bar  *mpb.Bar
}

func (p *progress) update(_, total int) {
	if p.out == io.Discard {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bars == nil {
		p.bars = mpb.New(mpb.WithOutput(p.out), mpb.WithWidth(40))
		p.bar = p.bars.AddBar(int64(total), mpb.BarRemoveOnComplete(),
			mpb.PrependDecorators(decor.Name("downloading ")), mpb.AppendDecorators(decor.CountersNoUnit("%d of %d")))
	}
	if p.bar.Increment(); p.bar.Completed() {
		p.bars.Wait()
	}
}

func (p *progress) stop() {
	if p.bars != nil {
		p.bars.Shutdown()
	}
}
