package worker

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// A Job is one run of a playbook or a role.
type Job struct {
	// Playbook or Role is an absolute path.
	Playbook, Role string
	Variables      map[string]any
	Verbosity      int
	// Server and Token are how the run reaches Kubernetes.
	Server, Token string
}

// A request is what run.py reads.
type request struct {
	Identity      string            `json:"identity"`
	Directory     string            `json:"directory"`
	Playbook      string            `json:"playbook"`
	Arguments     []string          `json:"arguments"`
	UserArguments string            `json:"userArguments"`
	Environment   map[string]string `json:"environment"`
	FirstRoles    []string          `json:"firstRoles"`
	LastRoles     []string          `json:"lastRoles"`
}

type object = map[string]any

// prepare writes a job's files into the folder that is the run's own.
func (w *Worker) prepare(job Job, directory string) (request, error) {
	var errs []error
	write := func(name string, content any) string {
		data, err := json.Marshal(content)
		path := filepath.Join(directory, name)
		errs = append(errs, err, os.WriteFile(path, data, 0o600))
		return path
	}

	kubeconfig := write("kubeconfig", object{
		"apiVersion": "v1", "kind": "Config", "current-context": "operator",
		"clusters": []object{{"name": "proxy", "cluster": object{"server": job.Server}}},
		"users":    []object{{"name": "run", "user": object{"token": job.Token}}},
		"contexts": []object{{"name": "operator", "context": object{"cluster": "proxy", "user": "run"}}},
	})
	r := request{
		Identity:      job.Playbook + job.Role,
		Directory:     directory,
		Playbook:      job.Playbook,
		Arguments:     []string{"-e", "@" + write("variables.json", job.Variables)},
		UserArguments: w.options.Arguments,
		LastRoles:     []string{filepath.Join(w.options.Project, "roles")},
		Environment: map[string]string{
			"KUBECONFIG": kubeconfig, "K8S_AUTH_KUBECONFIG": kubeconfig, "MAJORDOMO_PROXY": job.Server,
			// What a run leaves in these goes with it.
			"TMPDIR": directory, "ANSIBLE_LOCAL_TEMP": directory, "KUBECACHEDIR": filepath.Join(directory, "kube"),
		},
	}
	if job.Verbosity > 0 {
		r.Arguments = append(r.Arguments, "-"+strings.Repeat("v", job.Verbosity))
	}
	if job.Playbook == "" {
		play := object{"hosts": "localhost", "roles": []object{{"name": filepath.Base(job.Role)}}}
		r.Playbook, r.FirstRoles = write("playbook.yml", []object{play}), []string{filepath.Dir(job.Role)}
	}

	// As an inventory variable, the old dialect's `meta` yields to a role's own variable of that name.
	inventory := "[all:vars]\nmeta={{ ansible_operator_meta }}\n"
	if own := os.Getenv("ANSIBLE_INVENTORY"); own != "" {
		if !filepath.IsAbs(own) {
			own = filepath.Join(w.options.Project, own)
		}
		r.Arguments = append(r.Arguments, "-i", own)
	} else {
		python := "{{ ansible_playbook_python }}"
		if environment := os.Getenv("VIRTUAL_ENV"); environment != "" {
			python = filepath.Join(environment, "bin", "python3")
		}
		inventory = fmt.Sprintf("localhost ansible_connection=local ansible_python_interpreter=%q ansible_remote_tmp=%q\n%s", python, directory, inventory)
	}
	hosts := filepath.Join(directory, "hosts.ini")
	r.Arguments = append(r.Arguments, "-i", hosts)
	return r, errors.Join(append(errs, os.WriteFile(hosts, []byte(inventory), 0o600))...)
}
