package main

import (
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strconv"
)

func (j *jenkins) web() http.Handler {
	public, private := http.NewServeMux(), http.NewServeMux()
	public.HandleFunc("GET /login", servePage)
	public.HandleFunc("GET /health/", func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, map[string]bool{"status": true}) })
	public.HandleFunc("GET /whoAmI/api/json", func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, map[string]string{"note": notice}) })
	public.Handle("/", j.authenticated(private))

	private.HandleFunc("GET /{$}", servePage)
	private.HandleFunc("GET /api/json", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, map[string]any{"description": j.systemMessage, "numExecutors": j.executors, "quietingDown": j.quiet, "nodeDescription": notice})
	})
	private.HandleFunc("POST /createItem", j.createItem)
	private.HandleFunc("GET /queue/item/{id}/api/json", j.queueItem)
	private.HandleFunc("GET /job/{job}/api/json", j.withJob(func(w http.ResponseWriter, _ *http.Request, found *job) {
		writeJSON(w, map[string]any{"name": found.name, "nextBuildNumber": found.next, "inQueue": j.isQueued(found.name), "description": notice})
	}))
	private.HandleFunc("POST /job/{job}/build", j.withJob(func(w http.ResponseWriter, _ *http.Request, found *job) {
		w.Header().Set("Location", fmt.Sprintf("/queue/item/%d/", j.enqueue(found)))
		w.WriteHeader(http.StatusCreated)
	}))
	private.HandleFunc("GET /job/{job}/{build}/api/json", j.withBuild(func(w http.ResponseWriter, found *build) { writeJSON(w, found) }))
	private.HandleFunc("GET /job/{job}/{build}/consoleText", j.withBuild(func(w http.ResponseWriter, found *build) { fmt.Fprint(w, j.console(found)) }))

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		j.Lock()
		defer j.Unlock()
		w.Header().Set("X-Stand-In", notice)
		if !j.open {
			http.Error(w, notice+" It is starting.", http.StatusServiceUnavailable)
			return
		}
		public.ServeHTTP(w, r)
	})
}

func servePage(w http.ResponseWriter, _ *http.Request) {
	fmt.Fprintf(w, "<!DOCTYPE html><title>Stand-in</title><h1>%s</h1>", notice)
}

func (j *jenkins) authenticated(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user, secret, given := r.BasicAuth()
		switch {
		case !given:
			http.Error(w, notice+" Authentication required", http.StatusForbidden)
		case secret == "" || user != j.account.User || secret != j.account.Password && secret != j.account.Token:
			http.Error(w, notice+" Wrong credentials", http.StatusUnauthorized)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func (j *jenkins) createItem(w http.ResponseWriter, r *http.Request) {
	name := r.URL.Query().Get("name")
	if j.jobs[name] != nil || !filepath.IsLocal(name) || name != filepath.Base(name) {
		http.Error(w, notice+" That name is taken or unsafe.", http.StatusBadRequest)
		return
	}
	config, err := io.ReadAll(r.Body)
	if err == nil {
		err = j.saveJob(name, string(config))
	}
	if err != nil {
		http.Error(w, notice+" "+err.Error(), http.StatusInternalServerError)
	}
}

func (j *jenkins) queueItem(w http.ResponseWriter, r *http.Request) {
	id, _ := strconv.Atoi(r.PathValue("id"))
	if id < 1 || id > len(j.queue) {
		http.Error(w, notice, http.StatusNotFound)
		return
	}
	writeJSON(w, map[string]any{"executable": j.queue[id-1], "why": notice + " It has no agents."})
}

func (j *jenkins) withJob(handle func(http.ResponseWriter, *http.Request, *job)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if found := j.jobs[r.PathValue("job")]; found != nil {
			handle(w, r, found)
			return
		}
		http.Error(w, notice+" No such job.", http.StatusNotFound)
	}
}

func (j *jenkins) withBuild(handle func(http.ResponseWriter, *build)) http.HandlerFunc {
	return j.withJob(func(w http.ResponseWriter, r *http.Request, owner *job) {
		number, _ := strconv.Atoi(r.PathValue("build"))
		if found := owner.builds[number]; found != nil {
			handle(w, found)
			return
		}
		http.Error(w, notice+" No such build.", http.StatusNotFound)
	})
}
