//go:build linux

package soak

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"path/filepath"
	"sync/atomic"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"majordomo/test/harness"
	"majordomo/test/updatecenter"
)

const (
	bucket       = "soak"
	brokenPlugin = "broken"
	extraPlugins = 100
)

func extraPlugin(number int) string { return fmt.Sprint("extra-", number%extraPlugins) }

// servers are what Jenkins depends on outside the cluster: a bucket, an update centre and a webhook.
type servers struct {
	storeURL, centreURL, hookURL string
	objects                      *s3mem.Backend
	// These count the faults in force.
	storeDown, storeFull, centreDown atomic.Int32
	notifications                    atomic.Int32
}

func startServers(s *soak) *servers {
	log.SetOutput(io.Discard) // net/http would tell of each download that a client breaks off
	v := &servers{objects: s3mem.New()}
	s.check(v.objects.CreateBucket(bucket))
	store := gofakes3.New(v.objects).Server()
	v.storeURL = s.Serve(cutOffBy(&v.storeDown, func(w http.ResponseWriter, r *http.Request) {
		if v.storeFull.Load() > 0 && r.Method == http.MethodPut {
			w.WriteHeader(http.StatusInsufficientStorage)
			return
		}
		if r.Method != http.MethodGet {
			s.evidence.write("store.log", r.Method+" "+r.URL.Path)
		}
		store.ServeHTTP(w, r)
	}))
	v.centreURL = s.Serve(cutOffBy(&v.centreDown, newCentre(s).ServeHTTP))
	v.hookURL = s.Serve(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // Half of one is searched too.
		s.evidence.write("notifications.log", string(body))
		v.notifications.Add(1)
	}))
	return v
}

func cutOffBy(outages *atomic.Int32, serve http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if outages.Load() > 0 {
			panic(http.ErrAbortHandler)
		}
		serve(w, r)
	}
}

// newCentre has the plugins of the image's own update centre, and some to change between.
func newCentre(s *soak) *updatecenter.Center {
	folder := "stand-in"
	if *useReal {
		folder = "jenkins"
	}
	archives, err := filepath.Glob(filepath.Join(harness.Cluster(s.t).Files(), folder, "download/plugins/*/*/*.hpi"))
	s.check(err)
	centre := updatecenter.New()
	for _, archive := range archives {
		s.check(centre.AddFile(archive))
	}
	for number := range extraPlugins {
		centre.Add(updatecenter.Plugin{Name: extraPlugin(number), Version: "1"})
	}
	centre.Add(updatecenter.Plugin{Name: brokenPlugin, Version: "1", Manifest: []string{"Plugin-Class: example.Missing"}})
	return centre
}
