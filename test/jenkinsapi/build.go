package jenkinsapi

import (
	"context"
	"fmt"
	"path"
	"time"
)

// Build is one run of a job. Result is empty until it ends.
type Build struct {
	Number   int
	Result   string
	Building bool
	Console  string `json:"-"`
}

// Start queues a build, and returns its number once it has left the queue.
func (c Client) Start(ctx context.Context, job string) (int, error) {
	_, header, err := c.PostForm(ctx, JobPath(job)+"/build?delay=0sec", nil)
	if err != nil {
		return 0, err
	}
	var item struct {
		Cancelled  bool
		Why        string
		Executable Build
	}
	err = poll(ctx, func() (bool, error) {
		err := c.GetJSON(ctx, "/queue/item/"+path.Base(header.Get("Location"))+"/api/json", &item)
		return item.Cancelled || item.Executable.Number != 0, err
	})
	switch {
	case err != nil:
		return 0, fmt.Errorf("%s is still queued (%s): %w", job, item.Why, err)
	case item.Cancelled:
		return 0, fmt.Errorf("the build of %s was cancelled in the queue", job)
	}
	return item.Executable.Number, nil
}

// Wait returns a build once it has ended, whatever its result.
func (c Client) Wait(ctx context.Context, job string, number int) (Build, error) {
	buildPath := fmt.Sprintf("%s/%d", JobPath(job), number)
	var build Build
	err := poll(ctx, func() (bool, error) {
		err := c.GetJSON(ctx, buildPath+"/api/json?tree=number,result,building", &build)
		return !build.Building && build.Result != "", err
	})
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
	defer cancel()
	console, consoleErr := c.Get(last, buildPath+"/consoleText")
	build.Console = console
	if err != nil {
		return build, fmt.Errorf("%s #%d did not end: %w\n%s", job, number, err, console)
	}
	return build, consoleErr
}

// Run starts a build and waits for it.
func (c Client) Run(ctx context.Context, job string) (Build, error) {
	number, err := c.Start(ctx, job)
	if err != nil {
		return Build{}, err
	}
	return c.Wait(ctx, job, number)
}

// poll outlasts errors, since Jenkins may be restarting.
func poll(ctx context.Context, done func() (bool, error)) error {
	for ticks := time.Tick(300 * time.Millisecond); ; {
		finished, err := done()
		if finished && err == nil {
			return nil
		}
		select {
		case <-ticks:
		case <-ctx.Done():
			if err != nil {
				return err
			}
			return ctx.Err()
		}
	}
}
