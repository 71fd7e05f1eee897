package runlog

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/go-logr/logr"

	"majordomo/internal/ansible/worker"
)

// A Level is the value of --ansible-log-events.
type Level string

// The levels.
const (
	Tasks      Level = "tasks"
	Everything Level = "everything"
	Nothing    Level = "nothing"
)

func (l *Level) String() string { return string(*l) }

// Type implements pflag.Value.
func (*Level) Type() string { return "level" }

// Set implements pflag.Value.
func (l *Level) Set(value string) error {
	if *l = Level(strings.ToLower(value)); *l != Tasks && *l != Everything && *l != Nothing {
		return errors.New("use tasks, everything or nothing")
	}
	return nil
}

// A Printer writes the events of all runs, each in one piece.
type Printer struct {
	Level Level
	Out   io.Writer
	mutex sync.Mutex
}

// Event logs one event of the run that title names. If verbose, every task's text is printed.
func (p *Printer) Event(log logr.Logger, title string, verbose bool, event worker.Event) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	action := strings.TrimPrefix(event.Action, "ansible.builtin.")
	switch {
	case event.Type == worker.Stats:
		p.banner("Ansible Task Status Event StdOut ("+title+")", event.Text)
		return
	case p.Level == Nothing:
		return
	case p.Level == Everything:
		log.Info("", "event_type", event.Type, "EventData", event)
	case (event.Type == worker.TaskFailed || event.Type == worker.HostUnreachable) && !event.Ignored:
		log.Error(errors.New("[playbook task failed]"), "", "event_type", event.Type, "EventData.Task", event.Task, "EventData.FailedTaskPath", event.Path)
	case event.Type == worker.TaskStart && action != "set_fact" && action != "debug":
		log.Info("[playbook task start]", "event_type", event.Type, "EventData.Name", event.Task)
	case event.Type == worker.TaskOK && action == "debug":
		log.Info("[playbook debug]", "event_type", event.Type, "EventData.Task", event.Task)
	case !verbose:
		return
	}
	p.banner("Ansible Task StdOut ("+title+")", event.Text)
}

// Whole prints a run's whole output.
func (p *Printer) Whole(title string, output io.Reader) {
	text, _ := io.ReadAll(output)
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.banner("Ansible Debug Result ("+title+")", string(text))
}

func (p *Printer) banner(title, text string) {
	if text = strings.TrimSpace(text); text != "" {
		fmt.Fprintf(p.Out, "\n----- %s -----\n\n%s\n\n----------\n", title, text)
	}
}
