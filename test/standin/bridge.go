package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"majordomo/internal/bridge"
)

func (j *jenkins) serveBridge(w http.ResponseWriter, r *http.Request) {
	var request struct {
		After, WaitMillis int64
		Cancel            bool
	}
	_ = json.NewDecoder(r.Body).Decode(&request) // the body may be empty
	j.Lock()
	defer j.Unlock()
	if r.Method != http.MethodPost || r.Header.Get(bridge.TokenHeader) != j.settings.Token {
		http.Error(w, notice, http.StatusForbidden)
		return
	}
	switch r.URL.Path {
	case "/apply":
		j.serveApply(w)
	case "/open":
		j.open = true
		j.note("")
		j.startBuilds()
		writeJSON(w, struct{}{})
	case "/state":
		writeJSON(w, j.state(request.After, time.Duration(request.WaitMillis)*time.Millisecond))
	case "/drain":
		j.quiet = !request.Cancel
		j.startBuilds()
		writeJSON(w, j.drain())
	default:
		http.Error(w, notice, http.StatusNotFound)
	}
}

func (j *jenkins) serveApply(w http.ResponseWriter) {
	var plan bridge.Plan
	for name, value := range map[string]any{bridge.SettingsFile: &j.settings, bridge.PlanFile: &plan} {
		if err := j.readFile(name, value); err != nil {
			http.Error(w, notice+" "+err.Error(), http.StatusInternalServerError)
			return
		}
	}
	writeJSON(w, map[string]*bridge.Failure{"failure": j.apply(plan)})
}

func (j *jenkins) state(after int64, wait time.Duration) bridge.State {
	if change := j.change; j.counter <= after {
		j.Unlock()
		select {
		case <-change:
		case <-time.After(wait):
		}
		j.Lock()
	}
	state := bridge.State{Counter: j.counter, Serving: j.open, Version: j.version, Changed: j.changed}
	j.changed = nil
	for _, name := range slices.Sorted(slices.Values(j.seeds)) {
		seed := bridge.SeedBuild{Name: name}
		if last := j.jobs[name].last(); last != nil && last.Result != "" && !j.isQueued(name) {
			seed.Number, seed.Result = last.Number, last.Result
			if last.Result != success {
				seed.Log = strings.Split(strings.TrimSpace(j.console(last)), "\n")
			}
		}
		state.Seeds = append(state.Seeds, seed)
	}
	return state
}

func (j *jenkins) drain() bridge.Drain {
	var waitingFor []string
	for _, running := range j.running() {
		waitingFor = append(waitingFor, fmt.Sprintf("%s #%d", running.job.name, running.Number))
	}
	return bridge.Drain{Ready: len(waitingFor) == 0, WaitingFor: waitingFor}
}

func (j *jenkins) readFile(name string, value any) error {
	text, err := os.ReadFile(filepath.Join(j.runDir, name))
	if err != nil {
		return err
	}
	return json.Unmarshal(text, value)
}

func writeJSON(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // fails only if the client has gone
}
