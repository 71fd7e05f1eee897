// Command standin takes the place of Jenkins in tests and the demo where no real one can be had. It is
// not Jenkins: it speaks the bridge's protocol and a little of the REST API, and runs shell steps. It runs
// no Groovy, plugins, Pipelines or agents. test/conformance holds it to what a real Jenkins does.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"

	"majordomo/internal/bridge"
)

const (
	notice = "This is the stand-in, not Jenkins."
	// exitAfterSIGTERM is the JVM's.
	exitAfterSIGTERM = 143
)

// jenkins is all the state. Each request holds its lock.
type jenkins struct {
	sync.Mutex
	home, runDir, version string

	settings      bridge.Settings
	account       bridge.Account
	systemMessage string
	executors     int
	open, quiet   bool

	jobs  map[string]*job
	seeds []string
	queue []*build

	counter int64
	changed []string
	// change is closed and replaced at each change.
	change chan struct{}
}

func main() {
	log.SetPrefix("stand-in: ")
	log.Print(notice)
	options := flag.NewFlagSet("standin", flag.ExitOnError)
	address := options.String("httpListenAddress", "", "")
	port := options.String("httpPort", "8080", "")
	prefix := options.String("prefix", "", "")
	_ = options.Parse(append(strings.Fields(os.Getenv("JENKINS_OPTS")), os.Args[1:]...)) // it exits on error

	j := &jenkins{
		home: os.Getenv("JENKINS_HOME"), runDir: os.Getenv(bridge.RunDirEnv), version: os.Getenv("JENKINS_VERSION"),
		jobs: map[string]*job{}, counter: 1, change: make(chan struct{}),
	}
	if err := j.readFile(bridge.SettingsFile, &j.settings); err != nil {
		log.Fatal(err)
	}
	if err := j.loadJobs(); err != nil {
		log.Fatal(err)
	}
	stop, cancel := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer cancel()
	go serve(net.JoinHostPort(*address, *port), http.StripPrefix(strings.TrimSuffix(*prefix, "/"), j.web()))
	go serve(fmt.Sprintf("127.0.0.1:%d", j.settings.Port), http.HandlerFunc(j.serveBridge))
	<-stop.Done()
	j.Lock()
	j.abortBuilds()
	os.Exit(exitAfterSIGTERM)
}

func serve(address string, handler http.Handler) {
	log.Fatal(http.ListenAndServe(address, handler))
}

// note records a change, in a folder of the home unless that is empty.
func (j *jenkins) note(folder string) {
	if folder != "" {
		j.changed = append(j.changed, folder)
	}
	j.counter++
	close(j.change)
	j.change = make(chan struct{})
}
